package examples_test

import (
	"bytes"
	"math"
	"mime/multipart"
	"net/http/httptest"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/integrate/quad"
	"gonum.org/v1/gonum/stat/distuv"

	"laplaced/api"
	"laplaced/examples"
	"laplaced/internal/handlers"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// post sends a request file as curl -d does or, with a CSV, as curl -F does.
func post(t *testing.T, request, data string) *api.Answer {
	t.Helper()
	server := httptest.NewServer(handlers.New(handlers.DefaultConfig()))
	defer server.Close()
	body, contentType := bytes.NewBuffer(must(examples.Files.ReadFile(request))), "application/x-www-form-urlencoded"
	if data != "" {
		body = &bytes.Buffer{}
		form := multipart.NewWriter(body)
		must(must(form.CreateFormFile("request", request)).Write(must(examples.Files.ReadFile(request))))
		must(must(form.CreateFormFile("data", data)).Write(must(examples.Files.ReadFile(data))))
		contentType = must(form.FormDataContentType(), form.Close())
	}
	reply := must(must(api.NewClientWithResponses(server.URL)).ApproximateWithBodyWithResponse(t.Context(), contentType, body))
	if reply.JSON200 == nil {
		t.Fatalf("%s: %s", request, reply.Body)
	}
	return reply.JSON200
}

func within(t *testing.T, what string, value, lower, upper float64) {
	t.Helper()
	if !(lower <= value && value <= upper) {
		t.Errorf("%s is %g, outside [%g, %g]", what, value, lower, upper)
	}
}

// The truth comes from the voters one by one, so this also checks the counts in the request.
func TestFirstRequest(t *testing.T) {
	answer, voters := post(t, "anes96.json", ""), columns(t, "data/anes96.csv")
	high := make([]float64, len(voters["income"]))
	for i, bracket := range voters["income"] {
		if bracket >= 20 {
			high[i] = 1
		}
	}
	truth := integrate(answer, 16, logJoint(voters["vote"], [][]float64{voters["selfLR"], high}))
	within(t, "n", answer.N, 944, 944)
	within(t, "the bound", answer.Certificate.TVBound, truth.distance(), 0.05)
}

func TestABTest(t *testing.T) {
	answer := post(t, "ab-test.json", "")
	a, b := distuv.Beta{Alpha: 1 + 2829, Beta: 1 + 4065 - 2829}, distuv.Beta{Alpha: 1 + 953, Beta: 1 + 1401 - 953}
	below := func(difference float64) float64 {
		return quad.Fixed(func(p float64) float64 { return a.Prob(p) * b.CDF(p+difference) }, 0.6, 0.8, 200, nil, 0)
	}
	arms := answer.Comparison
	bounds, interval := arms[0].ProbabilityBounds, arms[1].Difference.CertifiedInterval
	within(t, "P(the first arm is best)", below(0), bounds[0], bounds[1])
	within(t, "the width of its bounds", bounds[1]-bounds[0], 0, 0.01)
	within(t, "the mass below the difference's interval", below(interval[0]), 1e-6, 0.025)
	within(t, "the mass above it", 1-below(interval[1]), 1e-6, 0.025)
}

func TestRiskModel(t *testing.T) {
	answer, patients := post(t, "risk.json", "data/nodal.csv"), columns(t, "data/nodal.csv")
	truth := integrate(answer, 16, logJoint(patients["r"], [][]float64{patients["stage"], patients["xray"], patients["acid"]}))
	within(t, "the bound", answer.Certificate.TVBound, truth.distance(), 0.25)

	predictions := answer.Predictions
	for i, patient := range [][]float64{{1, 0, 0, 0}, {1, 1, 1, 1}} {
		risk := truth.mean(func(beta []float64) float64 { return 1 / (1 + math.Exp(-floats.Dot(beta, patient))) })
		within(t, "the true risk", risk, predictions[i].Response.Bounds[0], predictions[i].Response.Bounds[1])
	}
	within(t, "the least proved gap between the two risks", predictions[1].Response.Bounds[0]-predictions[0].Response.Bounds[1], 0.3, 1)

	raised := truth.mean(func(beta []float64) float64 { return 0.5 + math.Copysign(0.5, beta[2]) })
	within(t, "the proved P(a bad X-ray raises the risk)", answer.Contrasts[0].ProbabilityBounds[0], 0.95, raised)
}

func TestEvidence(t *testing.T) {
	voters := columns(t, "data/anes96.csv")
	evidence := func(name string) *api.Evidence {
		answer := post(t, "evidence-"+name+".json", "data/anes96.csv")
		var x [][]float64
		for _, feature := range answer.Names[1:] {
			x = append(x, voters[feature])
		}
		truth := integrate(answer, 7, logJoint(voters["vote"], x))
		within(t, name+"'s log evidence", truth.logEvidence, *answer.LogEvidence.Lower, *answer.LogEvidence.Upper)
		return answer.LogEvidence
	}
	base, age, education := evidence("base"), evidence("age"), evidence("education")
	within(t, "the least Bayes factor for the base over age", math.Exp(*base.Lower-*age.Upper), 19, 20)
	within(t, "the greatest for education over the base", math.Exp(*education.Upper-*base.Lower), 1, 2)
}

func TestWeakCertificate(t *testing.T) {
	answer := post(t, "urine.json", "data/urine.csv")
	warned := len(answer.Warnings) == 1 && answer.Warnings[0].Code == api.WarningCodeWeakCertificate
	if bound := answer.Certificate.TVBound; warned != (bound > 0.5) || bound < 0.25 {
		t.Errorf("the bound is %g, with the warnings %v", bound, answer.Warnings)
	}
}
