// Package api is the service's wire types and its Go client, generated from openapi.yaml.
// Matrix, Numbers, Interval and Result are written by hand.
package api

//go:generate go tool oapi-codegen -config oapi-codegen.yaml ../openapi.yaml
