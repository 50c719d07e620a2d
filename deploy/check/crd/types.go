// Package crd pins controller-gen and the Prometheus Operator's types, from which ../kubernetes generates the
// operator's resource definitions.
package crd

import _ "github.com/prometheus-operator/prometheus-operator/pkg/apis/monitoring/v1" // read by controller-gen
