openapi: 3.1.0
info:
  title: laplaced
  version: 0.1.0
  summary: Laplace approximations with a certificate.
  description: |
    Post a Bayesian model. Get its Laplace approximation, and a proved upper bound on the total-variation distance
    between that Gaussian and the true posterior: no probability differs between the two by more than `tv_bound`.

    Requests are read strictly: an unknown or repeated field is an error, and so is `null` anywhere but in a table's
    rows. A body may be sent with `Content-Encoding: gzip`. Errors are RFC 9457 problems with a stable `code`.
  license:
    name: Not specified
    identifier: NOASSERTION
servers:
  - url: /
security:
  - {}
  - bearer: []
tags:
  - name: inference
    description: Approximations and their certificates.
  - name: service
    description: Probes, metrics and pages. They never ask for a key.

paths:
  /v1/approximate:
    post:
      operationId: approximate
      tags: [inference]
      summary: Approximate one posterior
      description: |
        Send JSON, or a form whose `request` part is that JSON and whose `data` part is the CSV that `model.table`
        describes: `curl -F request=@model.json -F data=@data.csv`.
      requestBody:
        required: true
        content:
          application/json:
            schema: {$ref: "#/components/schemas/Request"}
            examples:
              logistic_regression:
                summary: Logistic regression on grouped trials, with a contrast and a prediction
                value:
                  model:
                    type: logistic_regression
                    names: [dose]
                    x: [[0], [1], [2], [3], [4]]
                    "y": [9, 21, 38, 61, 80]
                    trials: [100, 100, 100, 100, 100]
                  prior: {type: weakly_informative}
                  include: {certified_intervals: true}
                  contrasts: [{name: dose helps, terms: {dose: 1}}]
                  predict: {x: [[2.5]]}
              poisson_regression:
                summary: Poisson regression with exposure
                value:
                  model:
                    type: poisson_regression
                    names: [night, weekend]
                    x: [[0, 0], [1, 0], [0, 1], [1, 1]]
                    "y": [112, 74, 51, 39]
                    exposure: [520, 260, 208, 104]
                  prior: {type: gaussian, sd: 5}
              table:
                summary: A regression on named columns, one of them categorical
                value:
                  model:
                    type: logistic_regression
                    table:
                      response: recovered
                      trials: patients
                      features: [arm, age]
                      levels: {arm: [placebo, low, high]}
                      rows:
                        - {arm: placebo, age: 40, patients: 80, recovered: 35}
                        - {arm: placebo, age: 65, patients: 75, recovered: 22}
                        - {arm: low, age: 40, patients: 82, recovered: 47}
                        - {arm: low, age: 65, patients: 77, recovered: 33}
                        - {arm: high, age: 40, patients: 79, recovered: 58}
                        - {arm: high, age: 65, patients: 81, recovered: 46}
                  predict: {rows: [{arm: high, age: 50}]}
              multinomial:
                summary: Shares of three categories, with every bound listed
                value:
                  model: {type: multinomial, names: [red, green, blue], counts: [212, 305, 483]}
                  prior: {type: dirichlet, alpha: 2}
                  include: {all_bounds: true}
              exponential_family:
                summary: An A/B test
                value:
                  model:
                    type: exponential_family
                    family: bernoulli
                    names: [A, B]
                    summary: {"n": [2400, 2380], sum: [120, 151]}
                  prior: {type: beta, alpha: 1, beta: 1}
                  compare: {baseline: A, best: highest}
              observations:
                summary: A normal sample, with draws and a sampled bracket
                value:
                  model:
                    type: exponential_family
                    family: normal
                    observations: [4.9, 5.6, 5.1, 4.3, 6.0, 5.2, 4.7, 5.5, 4.1, 5.8, 5.0, 4.6]
                  seed: 7
                  include: {draws: 5, sampled_bound: 2000, precision: true}
          multipart/form-data:
            schema: {$ref: "#/components/schemas/Upload"}
            encoding:
              request: {contentType: application/json}
              data: {contentType: text/csv}
      responses:
        "200":
          description: The approximation and its certificate.
          headers:
            Server-Timing: {$ref: "#/components/headers/ServerTiming"}
            X-Request-Id: {$ref: "#/components/headers/RequestId"}
          content:
            application/json:
              schema: {$ref: "#/components/schemas/Answer"}
        "400": {$ref: "#/components/responses/Invalid"}
        "401": {$ref: "#/components/responses/Unauthorized"}
        "408": {$ref: "#/components/responses/TooSlow"}
        "413": {$ref: "#/components/responses/TooLarge"}
        "415": {$ref: "#/components/responses/UnsupportedMediaType"}
        "422": {$ref: "#/components/responses/NoAnswer"}
        "500": {$ref: "#/components/responses/Internal"}
        "503": {$ref: "#/components/responses/Overloaded"}

  /v1/approximate/batch:
    post:
      operationId: approximateBatch
      tags: [inference]
      summary: Approximate many posteriors
      description: The items run in parallel, and a bad item fails alone. A body that is not well-formed JSON fails whole.
      requestBody:
        required: true
        content:
          application/json:
            schema: {$ref: "#/components/schemas/BatchRequest"}
            examples:
              two_rates:
                summary: Two event rates
                value:
                  requests:
                    - model: {type: exponential_family, family: poisson, summary: {"n": 30, sum: [84]}}
                    - model: {type: exponential_family, family: poisson, summary: {"n": 30, sum: [131]}}
      responses:
        "200":
          description: One entry for each request, in order.
          headers:
            Server-Timing: {$ref: "#/components/headers/ServerTiming"}
            X-Request-Id: {$ref: "#/components/headers/RequestId"}
          content:
            application/json:
              schema: {$ref: "#/components/schemas/BatchAnswer"}
        "400": {$ref: "#/components/responses/Invalid"}
        "401": {$ref: "#/components/responses/Unauthorized"}
        "408": {$ref: "#/components/responses/TooSlow"}
        "413": {$ref: "#/components/responses/TooLarge"}
        "415": {$ref: "#/components/responses/UnsupportedMediaType"}
        "500": {$ref: "#/components/responses/Internal"}
        "503": {$ref: "#/components/responses/Overloaded"}

  /v1/bvm:
    post:
      operationId: bvm
      tags: [inference]
      summary: Bound the distance to the frequentist Gaussian, or plan a sample size
      description: |
        The Bernstein-von Mises theorem: with enough data the posterior forgets its prior and matches
        N(MLE, (nF)^-1), where F is the Fisher information at the truth. Send a `scenario` with `n` or `target` for
        bounds that hold at a confidence, or `model` and `truth` for the bounds on one data set.

        The planned n is proved to be enough, and is many times what is needed. This is not a power calculation.
      requestBody:
        required: true
        content:
          application/json:
            schema: {$ref: "#/components/schemas/BvmRequest"}
            examples:
              multinomial:
                summary: The sample size that reaches a distance of 0.1
                value:
                  scenario: {type: multinomial, truth: [0.2, 0.3, 0.5]}
                  prior: {type: dirichlet, alpha: 2}
                  confidence: 0.95
                  target: 0.1
              exponential_family:
                summary: The bounds for two Poisson rates at a given sample size
                value:
                  scenario: {type: exponential_family, family: poisson, truth: [0.7, 1.6]}
                  prior: {type: gaussian, sd: 2}
                  "n": 5000
              logistic_regression:
                summary: Logistic regression on correlated Gaussian columns
                value:
                  scenario: {type: logistic_regression, truth: [1, 0], design_covariance: [[1, 0.3], [0.3, 1]]}
                  prior: {type: student_t, df: 4, scale: 2}
                  target: 0.1
              data:
                summary: One data set, whose truth is known
                value:
                  model: {type: multinomial, counts: [200300, 299500, 500200]}
                  truth: [0.2, 0.3, 0.5]
                  prior: {type: dirichlet, alpha: 2}
      responses:
        "200":
          description: The bounds by the refined route, and under `paper` by the published one.
          headers:
            Server-Timing: {$ref: "#/components/headers/ServerTiming"}
            X-Request-Id: {$ref: "#/components/headers/RequestId"}
          content:
            application/json:
              schema: {$ref: "#/components/schemas/BvmAnswer"}
        "400": {$ref: "#/components/responses/Invalid"}
        "401": {$ref: "#/components/responses/Unauthorized"}
        "408": {$ref: "#/components/responses/TooSlow"}
        "413": {$ref: "#/components/responses/TooLarge"}
        "415": {$ref: "#/components/responses/UnsupportedMediaType"}
        "422": {$ref: "#/components/responses/NoAnswer"}
        "500": {$ref: "#/components/responses/Internal"}
        "503": {$ref: "#/components/responses/Overloaded"}

  /healthz:
    get:
      operationId: health
      tags: [service]
      summary: Liveness probe
      security: []
      responses:
        "200": {$ref: "#/components/responses/Text"}
        "405": {$ref: "#/components/responses/MethodNotAllowed"}

  /readyz:
    get:
      operationId: ready
      tags: [service]
      summary: Readiness probe
      description: Fails from the moment that the server is told to stop.
      security: []
      responses:
        "200": {$ref: "#/components/responses/Text"}
        "405": {$ref: "#/components/responses/MethodNotAllowed"}
        "503": {$ref: "#/components/responses/Overloaded"}

  /metrics:
    get:
      operationId: metrics
      tags: [service]
      summary: Prometheus metrics
      security: []
      responses:
        "200": {$ref: "#/components/responses/Text"}
        "405": {$ref: "#/components/responses/MethodNotAllowed"}

  /openapi.yaml:
    get:
      operationId: spec
      tags: [service]
      summary: This document
      security: []
      responses:
        "200":
          description: The OpenAPI document.
          content:
            application/yaml:
              schema: {type: object}
        "405": {$ref: "#/components/responses/MethodNotAllowed"}

  /docs:
    get:
      operationId: docs
      tags: [service]
      summary: The API reference
      security: []
      responses:
        "200": {$ref: "#/components/responses/Page"}
        "405": {$ref: "#/components/responses/MethodNotAllowed"}

  /:
    get:
      operationId: playground
      tags: [service]
      summary: The playground
      security: []
      responses:
        "200": {$ref: "#/components/responses/Page"}
        "405": {$ref: "#/components/responses/MethodNotAllowed"}

components:
  securitySchemes:
    bearer:
      type: http
      scheme: bearer
      description: Asked for only if the server was given API keys.

  headers:
    ServerTiming:
      description: Milliseconds spent in `decode`, `fit`, `certify` and `query`, and in `queue` waiting for a turn. A batch sums its items.
      required: true
      schema: {type: string}
      example: decode;dur=0.210, fit;dur=0.094, certify;dur=0.051, query;dur=0.003, queue;dur=0.000
    RequestId:
      description: The id in the server's log. It is the caller's own `X-Request-Id`, if that is 1 to 128 letters, digits, dots, dashes and underscores.
      required: true
      schema: {type: string}

  responses:
    Text:
      description: Plain text.
      content:
        text/plain:
          schema: {type: string}
    Page:
      description: A page that needs nothing from any other host.
      content:
        text/html:
          schema: {type: string}
    Invalid:
      description: "`invalid_request`: malformed, or against this contract."
      content:
        application/problem+json:
          schema: {$ref: "#/components/schemas/Problem"}
    Unauthorized:
      description: "`unauthorized`: the key is missing or wrong."
      content:
        application/problem+json:
          schema: {$ref: "#/components/schemas/Problem"}
    MethodNotAllowed:
      description: "`method_not_allowed`: the `Allow` header names the method to use."
      content:
        application/problem+json:
          schema: {$ref: "#/components/schemas/Problem"}
    TooSlow:
      description: "`too_slow`: the body stalled, or came too slowly."
      content:
        application/problem+json:
          schema: {$ref: "#/components/schemas/Problem"}
    TooLarge:
      description: "`too_large`: past a limit, which `detail` names."
      content:
        application/problem+json:
          schema: {$ref: "#/components/schemas/Problem"}
    UnsupportedMediaType:
      description: "`unsupported_media_type`: a `Content-Type` or `Content-Encoding` that the route does not read."
      content:
        application/problem+json:
          schema: {$ref: "#/components/schemas/Problem"}
    NoAnswer:
      description: |
        `separation`, `collinear`, `boundary_mode` or `no_mode`: no Laplace approximation exists, and `detail` gives
        the way out. `time_limit`: the work outran the deadline.
      content:
        application/problem+json:
          schema: {$ref: "#/components/schemas/Problem"}
    Internal:
      description: "`internal`: a fault in the server."
      content:
        application/problem+json:
          schema: {$ref: "#/components/schemas/Problem"}
    Overloaded:
      description: "`overloaded`: the only error worth a retry."
      headers:
        Retry-After:
          description: Seconds to wait.
          required: true
          schema: {type: integer}
      content:
        application/problem+json:
          schema: {$ref: "#/components/schemas/Problem"}

  schemas:
    Vector:
      description: An array of numbers.
      x-go-type-skip-optional-pointer: true
      type: array
      items: {type: number, format: double}
    Numbers:
      description: One number for all, or an array with one each.
      oneOf:
        - {type: number, format: double}
        - {$ref: "#/components/schemas/Vector"}
    Matrix:
      description: An array of rows of equal length.
      type: array
      items: {$ref: "#/components/schemas/Vector"}
    Names:
      description: Distinct names, one each.
      x-go-type-skip-optional-pointer: true
      type: array
      items: {type: string}
    Interval:
      description: A lower and an upper end. An end that is infinite, or cannot be proved, is `null`.
      type: array
      minItems: 2
      maxItems: 2
      items: {type: [number, "null"], format: double}
    ProbabilityBounds:
      description: A lower and an upper bound on a probability under the true posterior.
      type: array
      minItems: 2
      maxItems: 2
      items: {type: number, format: double, minimum: 0, maximum: 1}
    Value:
      description: A value of a table's column.
      type: [string, number, boolean]
      x-go-type: any
    Rows:
      description: One object for each row, keyed by column. Columns that the table does not name are ignored.
      x-go-type-skip-optional-pointer: true
      type: array
      items:
        type: object
        additionalProperties: true

    Request:
      description: A model, its prior, and what is wanted of the posterior.
      type: object
      additionalProperties: false
      required: [model]
      properties:
        model: {$ref: "#/components/schemas/Model"}
        prior: {$ref: "#/components/schemas/Prior"}
        level:
          description: The probability inside every interval. Default 0.95.
          type: number
          format: double
          exclusiveMinimum: 0
          exclusiveMaximum: 1
        seed:
          description: Fixes the draws and the sampled bracket. Default a fresh one below 2^53, which the answer gives.
          type: integer
          format: int64
          minimum: 0
        include: {$ref: "#/components/schemas/Include"}
        contrasts:
          type: array
          items: {$ref: "#/components/schemas/Contrast"}
        predict: {$ref: "#/components/schemas/Predict"}
        compare: {$ref: "#/components/schemas/Compare"}
    Upload:
      description: A request and the CSV that its `model.table` describes, in either order. With `request` first, the CSV is read as it arrives.
      type: object
      additionalProperties: false
      required: [request]
      properties:
        request: {$ref: "#/components/schemas/Request"}
        data:
          description: UTF-8 text with a header row, separated by commas, semicolons or tabs.
          type: string
          format: binary
    BatchRequest:
      type: object
      additionalProperties: false
      required: [requests]
      properties:
        requests:
          type: array
          items: {$ref: "#/components/schemas/Request"}

    Model:
      description: A likelihood with its data.
      oneOf:
        - {$ref: "#/components/schemas/LogisticRegression"}
        - {$ref: "#/components/schemas/PoissonRegression"}
        - {$ref: "#/components/schemas/Multinomial"}
        - {$ref: "#/components/schemas/ExponentialFamily"}
      discriminator:
        propertyName: type
        mapping:
          logistic_regression: "#/components/schemas/LogisticRegression"
          poisson_regression: "#/components/schemas/PoissonRegression"
          multinomial: "#/components/schemas/Multinomial"
          exponential_family: "#/components/schemas/ExponentialFamily"
    LogisticRegression:
      description: Give `x` and `y`, or `table`. The parameters are `intercept` and then the columns, as log odds.
      type: object
      additionalProperties: false
      required: [type]
      properties:
        type: {type: string, const: logistic_regression, x-go-type: string}
        x: {$ref: "#/components/schemas/Matrix", description: "A row for each observation, without the intercept."}
        "y":
          description: Outcomes as 0/1, -1/+1 or booleans; with `trials`, the number of successes.
          type: array
          items: {type: [number, boolean]}
          x-go-type: Vector
          x-go-type-skip-optional-pointer: true
          x-omitempty: false
          x-omitzero: true
        names: {$ref: "#/components/schemas/Names", description: "Of the columns of `x`. Default x1, x2, ..."}
        trials: {$ref: "#/components/schemas/Vector", description: The number of trials in each row.}
        weights: {$ref: "#/components/schemas/Vector", description: How many times each row was seen.}
        offset: {$ref: "#/components/schemas/Vector", description: Added to each row's linear predictor.}
        table: {$ref: "#/components/schemas/Table"}
        intercept: {$ref: "#/components/schemas/Intercept"}
    PoissonRegression:
      description: Give `x` and `y`, or `table`. The parameters are `intercept` and then the columns, as log rates.
      type: object
      additionalProperties: false
      required: [type]
      properties:
        type: {type: string, const: poisson_regression, x-go-type: string}
        x: {$ref: "#/components/schemas/Matrix", description: "A row for each observation, without the intercept."}
        "y": {$ref: "#/components/schemas/Vector", description: The count in each row., x-omitempty: false, x-omitzero: true}
        names: {$ref: "#/components/schemas/Names", description: "Of the columns of `x`. Default x1, x2, ..."}
        exposure: {$ref: "#/components/schemas/Vector", description: The time or size over which each row was counted.}
        weights: {$ref: "#/components/schemas/Vector", description: How many times each row was seen.}
        offset: {$ref: "#/components/schemas/Vector", description: Added to each row's linear predictor.}
        table: {$ref: "#/components/schemas/Table"}
        intercept: {$ref: "#/components/schemas/Intercept"}
    Intercept:
      description: Whether to add an intercept. Default true; it must be given if a column is all ones over ten rows or more.
      type: boolean
    Table:
      description: |
        Named columns, sent as `rows` or as the CSV part of a form. Categories are treatment-coded, with the first
        level as reference, and named `column[level]`.
      type: object
      additionalProperties: false
      required: [response, features]
      properties:
        rows: {$ref: "#/components/schemas/Rows", x-omitempty: false, x-omitzero: true}
        response: {type: string, description: The column of outcomes or counts.}
        features: {$ref: "#/components/schemas/Names", description: The columns to fit.}
        trials: {type: string, description: The column of trials. Logistic only., x-go-type-skip-optional-pointer: true}
        exposure: {type: string, description: The column of exposures. Poisson only., x-go-type-skip-optional-pointer: true}
        weights: {type: string, description: The column of frequencies., x-go-type-skip-optional-pointer: true}
        offset: {type: string, description: The column of offsets., x-go-type-skip-optional-pointer: true}
        positive:
          $ref: "#/components/schemas/Value"
          description: The response that counts as 1. Required unless the values are 0/1, -1/+1, true/false or yes/no.
          x-go-type-skip-optional-pointer: true
        categorical: {$ref: "#/components/schemas/Names", description: Numeric columns to treat as categories. A text column always is one.}
        levels:
          description: Fixes a column's levels, so that absent ones keep their place and others are refused. Default bytewise order.
          type: object
          additionalProperties:
            type: array
            items: {$ref: "#/components/schemas/Value"}
        on_missing:
          description: What to do with a row that has a null, empty or `NA` cell. Default `error`.
          type: string
          enum: [error, drop]
          x-go-type-name: OnMissing
    Multinomial:
      description: One vector of K counts. The parameters are all K probabilities, so the covariance has rank K - 1.
      type: object
      additionalProperties: false
      required: [type, counts]
      properties:
        type: {type: string, const: multinomial, x-go-type: string}
        counts: {$ref: "#/components/schemas/Vector"}
        names: {$ref: "#/components/schemas/Names", description: Of the categories.}
    ExponentialFamily:
      description: A sample from a named family. Give `observations` or `summary`. The parameters are the natural ones.
      type: object
      additionalProperties: false
      required: [type, family]
      properties:
        type: {type: string, const: exponential_family, x-go-type: string}
        family: {$ref: "#/components/schemas/Family"}
        observations:
          description: An array of numbers, or of rows for several independent columns.
          anyOf:
            - {$ref: "#/components/schemas/Vector"}
            - {$ref: "#/components/schemas/Matrix"}
          x-go-type: Matrix
        summary: {$ref: "#/components/schemas/Summary"}
        names: {$ref: "#/components/schemas/Names", description: "Of the columns, categories or parameters."}
    Family:
      description: |
        | family | sufficient statistic | natural parameters |
        |---|---|---|
        | `poisson`, `bernoulli`, `exponential` | y, for each column | log rate; log odds; minus the rate |
        | `categorical` | the K counts | log(p_j / p_0), j = 1..K-1 |
        | `normal` | y, y^2 | mu / sigma^2, -1 / (2 sigma^2) |
        | `gamma` | log y, y | shape, minus the rate |
        | `beta` | log y, log(1 - y) | alpha, beta |
      type: string
      enum: [poisson, bernoulli, exponential, categorical, normal, gamma, beta]
    Summary:
      type: object
      additionalProperties: false
      required: [sum]
      properties:
        "n":
          $ref: "#/components/schemas/Numbers"
          description: Observations, trials or exposure; for censored lifetimes, the failures. Only `categorical` may leave it out.
          x-go-type-skip-optional-pointer: true
        sum: {$ref: "#/components/schemas/Vector", description: The sum of the sufficient statistic.}

    Prior:
      description: Default `flat`.
      oneOf:
        - {$ref: "#/components/schemas/FlatPrior"}
        - {$ref: "#/components/schemas/GaussianPrior"}
        - {$ref: "#/components/schemas/StudentTPrior"}
        - {$ref: "#/components/schemas/WeaklyInformativePrior"}
        - {$ref: "#/components/schemas/DirichletPrior"}
        - {$ref: "#/components/schemas/BetaPrior"}
        - {$ref: "#/components/schemas/GammaPrior"}
      discriminator:
        propertyName: type
        mapping:
          flat: "#/components/schemas/FlatPrior"
          gaussian: "#/components/schemas/GaussianPrior"
          student_t: "#/components/schemas/StudentTPrior"
          weakly_informative: "#/components/schemas/WeaklyInformativePrior"
          dirichlet: "#/components/schemas/DirichletPrior"
          beta: "#/components/schemas/BetaPrior"
          gamma: "#/components/schemas/GammaPrior"
    FlatPrior:
      description: Flat in the parameters as returned.
      type: object
      additionalProperties: false
      required: [type]
      properties:
        type: {type: string, const: flat, x-go-type: string}
    GaussianPrior:
      description: |
        On the parameters as returned, restricted to their domain. Give one of `sd`, `covariance` and `precision`.
        Except for a multinomial, an answer's `names`, `mean` and `covariance` are such a prior.
      type: object
      additionalProperties: false
      required: [type]
      properties:
        type: {type: string, const: gaussian, x-go-type: string}
        names: {$ref: "#/components/schemas/Names", description: A check. The request is refused if they are not the model's.}
        mean: {$ref: "#/components/schemas/Numbers", description: Default 0., x-go-type-skip-optional-pointer: true}
        sd: {$ref: "#/components/schemas/Numbers", x-go-type-skip-optional-pointer: true}
        covariance: {$ref: "#/components/schemas/Matrix"}
        precision: {$ref: "#/components/schemas/Matrix"}
    StudentTPrior:
      description: A multivariate t on the parameters as returned, restricted to their domain. Give `scale` or `scale_matrix`.
      type: object
      additionalProperties: false
      required: [type, df]
      properties:
        type: {type: string, const: student_t, x-go-type: string}
        df: {type: number, format: double, exclusiveMinimum: 0, description: Degrees of freedom.}
        names: {$ref: "#/components/schemas/Names", description: A check. The request is refused if they are not the model's.}
        mean: {$ref: "#/components/schemas/Numbers", description: Default 0., x-go-type-skip-optional-pointer: true}
        scale: {$ref: "#/components/schemas/Numbers", x-go-type-skip-optional-pointer: true}
        scale_matrix: {$ref: "#/components/schemas/Matrix"}
    WeaklyInformativePrior:
      description: |
        For regressions. Each slope is Gaussian with sd 2.5 over its column's sd. The linear predictor at the column
        means is Gaussian with sd 2.5, about 0 or, for Poisson, about log(mean count + 1/2).
      type: object
      additionalProperties: false
      required: [type]
      properties:
        type: {type: string, const: weakly_informative, x-go-type: string}
    DirichletPrior:
      description: On the probabilities of a `multinomial` model or of the `categorical` family.
      type: object
      additionalProperties: false
      required: [type, alpha]
      properties:
        type: {type: string, const: dirichlet, x-go-type: string}
        alpha: {$ref: "#/components/schemas/Numbers"}
    BetaPrior:
      description: On each probability of the `bernoulli` family.
      type: object
      additionalProperties: false
      required: [type, alpha, beta]
      properties:
        type: {type: string, const: beta, x-go-type: string}
        alpha: {$ref: "#/components/schemas/Numbers"}
        beta: {$ref: "#/components/schemas/Numbers"}
    GammaPrior:
      description: On each rate of the `poisson` or `exponential` family.
      type: object
      additionalProperties: false
      required: [type, shape, rate]
      properties:
        type: {type: string, const: gamma, x-go-type: string}
        shape: {$ref: "#/components/schemas/Numbers"}
        rate: {$ref: "#/components/schemas/Numbers"}

    Include:
      description: Extras, all off by default.
      type: object
      additionalProperties: false
      properties:
        all_bounds: {type: boolean, description: "Run the methods that cannot win too, and list them all.", x-go-type-skip-optional-pointer: true}
        certified_intervals: {type: boolean, description: Add intervals that are proved for the true posterior., x-go-type-skip-optional-pointer: true}
        precision: {type: boolean, description: Add the precision matrix., x-go-type-skip-optional-pointer: true}
        sampled_bound: {type: integer, minimum: 0, description: Bracket the true distance with this many draws., x-go-type-skip-optional-pointer: true}
        draws: {type: integer, minimum: 0, description: Return this many draws from the Gaussian., x-go-type-skip-optional-pointer: true}
    Contrast:
      description: A linear combination of the parameters. Give `terms` or `weights`.
      type: object
      additionalProperties: false
      properties:
        name: {type: string, x-go-type-skip-optional-pointer: true}
        terms:
          description: Weights by the parameter's name. The rest are 0.
          type: object
          additionalProperties: {type: number, format: double}
        weights: {$ref: "#/components/schemas/Vector", description: A weight for each parameter.}
        threshold: {type: number, format: double, description: The answer gives the probability of exceeding this. Default 0., x-go-type-skip-optional-pointer: true}
    Predict:
      description: New rows of a regression. Give `x`, or `rows` if the model is a table.
      type: object
      additionalProperties: false
      properties:
        x: {$ref: "#/components/schemas/Matrix", description: "The model's columns, without the intercept."}
        rows: {$ref: "#/components/schemas/Rows", x-omitempty: false, x-omitzero: true}
        offset: {$ref: "#/components/schemas/Vector", description: Added to each row's linear predictor.}
        exposure: {$ref: "#/components/schemas/Vector", description: Each row's exposure. Poisson only.}
    Compare:
      description: Compares the columns, or arms, of the `poisson`, `bernoulli` or `exponential` family.
      type: object
      additionalProperties: false
      properties:
        baseline: {type: string, description: The arm that the others are measured against. Default the first., x-go-type-skip-optional-pointer: true}
        best:
          description: Whether the best arm has the highest mean or the lowest. Default `highest`.
          type: string
          enum: [highest, lowest]
          x-go-type-name: Best

    Answer:
      description: The Gaussian at the posterior mode, and how far it can be from the true posterior.
      type: object
      required: [names, "n", dimension, seed, mean, covariance, certificate, parameters, warnings]
      properties:
        names: {$ref: "#/components/schemas/Names", description: Of the parameters., x-order: -2}
        "n": {type: number, format: double, description: "Observations, with trials and weights summed."}
        rows_dropped: {type: integer, description: Rows of a table left out for a missing cell.}
        dimension: {type: integer, description: "Free parameters: one fewer than `names` for a multinomial."}
        seed: {type: integer, format: int64, description: Send it back to get the same draws.}
        mean: {$ref: "#/components/schemas/Vector", description: The posterior mode., x-order: -1}
        covariance: {$ref: "#/components/schemas/Matrix", description: The inverse Hessian at the mode., x-omitzero: true}
        precision: {$ref: "#/components/schemas/Matrix", description: With `include.precision`.}
        certificate: {$ref: "#/components/schemas/Certificate", x-order: -3}
        parameters:
          type: array
          items: {$ref: "#/components/schemas/Parameter"}
        familiar:
          description: "At the mode. For `normal`: mean, sd and variance. For `gamma`: shape, rate, scale and mean. For `beta`: mean."
          type: object
          additionalProperties: {type: number, format: double}
        log_evidence: {$ref: "#/components/schemas/Evidence"}
        contrasts:
          type: array
          items: {$ref: "#/components/schemas/ContrastAnswer"}
        predictions:
          type: array
          items: {$ref: "#/components/schemas/Prediction"}
        comparison:
          type: array
          items: {$ref: "#/components/schemas/Arm"}
        draws: {$ref: "#/components/schemas/Matrix", description: "With `include.draws`: a row for each draw from the Gaussian."}
        warnings:
          type: array
          items: {$ref: "#/components/schemas/Warning"}
    Certificate:
      type: object
      required: [tv_bound, method]
      properties:
        tv_bound:
          description: The least of the proved bounds on the total-variation distance. It holds for the numbers as returned.
          type: number
          format: double
          minimum: 0
          maximum: 1
          x-order: -2
        method: {$ref: "#/components/schemas/Method", x-order: -1}
        kl_bound: {type: number, format: double, minimum: 0, description: "Bounds KL(Gaussian || posterior). Absent where that is infinite or not bounded."}
        bounds:
          description: With `include.all_bounds`.
          type: array
          items: {$ref: "#/components/schemas/Bound"}
        sampled: {$ref: "#/components/schemas/Sampled"}
    Method:
      description: |
        How a bound was proved, one of `evidence_gap`, `conjugate`, `enclosure`, `katsevich` and
        `katsevich_refined`. `trivial` is the bound 1.
      type: string
    Bound:
      description: One method's bound, or the reason why it gives none.
      type: object
      required: [method]
      properties:
        method: {$ref: "#/components/schemas/Method", x-order: -1}
        tv_bound: {type: number, format: double, minimum: 0}
        reason: {type: string, x-go-type-skip-optional-pointer: true}
    Sampled:
      description: With `include.sampled_bound`. It brackets the true distance, except with `failure_probability`, and is no part of `tv_bound`.
      type: object
      required: [lower, upper, draws, failure_probability]
      properties:
        lower: {type: number, format: double}
        upper: {type: number, format: double}
        draws: {type: integer}
        failure_probability: {type: number, format: double}
    Parameter:
      description: |
        `interval` is the Gaussian's. `certified_interval`, on request, provably holds `level` of the true posterior,
        with at most half of the rest on each side.
      type: object
      required: [name, mean, sd, interval]
      properties:
        name: {type: string, x-order: -4}
        mean: {type: number, format: double, x-order: -3}
        sd: {type: number, format: double, x-order: -2}
        interval: {$ref: "#/components/schemas/Interval", x-order: -1}
        certified_interval: {$ref: "#/components/schemas/Interval"}
        transformed:
          description: The same on the scales that people think in.
          type: array
          items: {$ref: "#/components/schemas/Transformed"}
    Estimate:
      description: A quantity at the mode, with the Gaussian's interval and, on request, one proved for the true posterior.
      type: object
      required: [estimate, interval]
      properties:
        estimate: {type: [number, "null"], format: double, description: "`null` if it overflows.", x-order: -2}
        interval: {$ref: "#/components/schemas/Interval", x-order: -1}
        certified_interval: {$ref: "#/components/schemas/Interval"}
    Transformed:
      allOf:
        - type: object
          required: [scale]
          properties:
            scale: {$ref: "#/components/schemas/Scale", x-order: -3}
        - {$ref: "#/components/schemas/Estimate"}
    Scale:
      type: string
      enum: [odds_ratio, rate_ratio, probability, rate, mean]
    Evidence:
      description: |
        The log probability of the data, every constant included, with proved ends. Present only where the prior is
        proper with a known normaliser and, for an exponential family, `observations` were given.
      type: object
      required: [laplace, lower, upper]
      properties:
        laplace: {type: number, format: double, description: The Laplace estimate.}
        lower: {type: [number, "null"], format: double, description: "`null` if none is proved."}
        upper: {type: [number, "null"], format: double, description: "`null` if none is proved."}
    ContrastAnswer:
      allOf:
        - {$ref: "#/components/schemas/Parameter"}
        - type: object
          required: [threshold, probability, probability_bounds]
          properties:
            threshold: {type: number, format: double}
            probability: {type: number, format: double, description: "Of exceeding `threshold`, under the Gaussian."}
            probability_bounds: {$ref: "#/components/schemas/ProbabilityBounds"}
    Prediction:
      type: object
      required: [linear, response]
      properties:
        linear: {$ref: "#/components/schemas/LinearPrediction"}
        response: {$ref: "#/components/schemas/ResponsePrediction"}
    LinearPrediction:
      description: The log odds, or the log of the expected count.
      type: object
      required: [estimate, sd, interval]
      properties:
        estimate: {type: number, format: double}
        sd: {type: number, format: double}
        interval: {$ref: "#/components/schemas/Interval"}
    ResponsePrediction:
      description: The probability, or the expected count. Only a probability has `bounds`, on its true posterior mean.
      type: object
      required: [mean, interval]
      properties:
        mean: {type: [number, "null"], format: double, description: Averaged over the Gaussian; `null` if it overflows.}
        interval: {$ref: "#/components/schemas/Interval"}
        bounds: {$ref: "#/components/schemas/ProbabilityBounds", x-go-type-skip-optional-pointer: true}
    Arm:
      description: One arm of a comparison. `difference` is its mean minus the baseline's, and `lift` is their ratio minus 1. The baseline has neither.
      type: object
      required: [name, probability_best, probability_bounds]
      properties:
        name: {type: string, x-order: -3}
        probability_best: {type: number, format: double, description: Under the Gaussian., x-order: -2}
        probability_bounds: {$ref: "#/components/schemas/ProbabilityBounds", x-order: -1}
        difference: {$ref: "#/components/schemas/Estimate"}
        lift: {$ref: "#/components/schemas/Estimate"}
    Warning:
      type: object
      required: [code, detail]
      properties:
        code:
          description: |
            `weak_certificate`: the bound is above 0.5. `mass_outside_domain`: the Gaussian spills over a boundary.
            `ill_conditioned`: a column should be centred. `prior_only`: the data do not inform some direction.
          type: string
          enum: [weak_certificate, mass_outside_domain, ill_conditioned, prior_only]
        detail: {type: string}
    BatchAnswer:
      type: object
      required: [results]
      properties:
        results:
          type: array
          items: {$ref: "#/components/schemas/BatchItem"}
    BatchItem:
      description: Either `result` or `problem`. A problem's `pointer` starts at the item, not at the batch.
      type: object
      minProperties: 1
      maxProperties: 1
      properties:
        result: {$ref: "#/components/schemas/Answer"}
        problem: {$ref: "#/components/schemas/Problem"}

    BvmRequest:
      description: |
        Give `scenario` with one of `n` and `target`, or `model` with `truth`. The prior is `flat`, `gaussian` or
        `student_t`; on a multinomial also `dirichlet`, with no `alpha` below 1; on a regression's data also `weakly_informative`.
      type: object
      additionalProperties: false
      properties:
        scenario: {$ref: "#/components/schemas/Scenario"}
        prior: {$ref: "#/components/schemas/Prior"}
        confidence:
          description: The least probability, over data sets, with which the bounds hold. Default 0.95.
          type: number
          format: double
          minimum: 0.5
          exclusiveMaximum: 1
        "n":
          description: The number of observations, for each arm of a family that has several.
          type: integer
          format: int64
          minimum: 1
          maximum: 9007199254740992
        target:
          description: The distance to reach.
          type: number
          format: double
          exclusiveMinimum: 0
          exclusiveMaximum: 1
        model: {$ref: "#/components/schemas/Model"}
        truth: {$ref: "#/components/schemas/Vector", description: "The true parameters of `model`, as `/v1/approximate` returns them in `mean`."}
    Scenario:
      description: How the data will be drawn.
      oneOf:
        - {$ref: "#/components/schemas/LogisticScenario"}
        - {$ref: "#/components/schemas/MultinomialScenario"}
        - {$ref: "#/components/schemas/FamilyScenario"}
      discriminator:
        propertyName: type
        mapping:
          logistic_regression: "#/components/schemas/LogisticScenario"
          multinomial: "#/components/schemas/MultinomialScenario"
          exponential_family: "#/components/schemas/FamilyScenario"
    LogisticScenario:
      description: Logistic regression without an intercept, on rows drawn from a Gaussian with mean zero.
      type: object
      additionalProperties: false
      required: [type, truth]
      properties:
        type: {type: string, const: logistic_regression, x-go-type: string}
        truth: {$ref: "#/components/schemas/Vector", description: The coefficients.}
        design_covariance: {$ref: "#/components/schemas/Matrix", description: The covariance of a row. Default the identity.}
    MultinomialScenario:
      description: Draws of one of K categories.
      type: object
      additionalProperties: false
      required: [type, truth]
      properties:
        type: {type: string, const: multinomial, x-go-type: string}
        truth: {$ref: "#/components/schemas/Vector", description: "All K probabilities, positive. Their sum must be 1 within 1e-6, and is divided out."}
    FamilyScenario:
      description: Draws from an exponential family.
      type: object
      additionalProperties: false
      required: [type, family, truth]
      properties:
        type: {type: string, const: exponential_family, x-go-type: string}
        family: {$ref: "#/components/schemas/Family"}
        truth: {$ref: "#/components/schemas/Vector", description: The natural parameters.}
    BvmAnswer:
      description: The refined route's bound, with the published route's beside it. Each holds at the confidence by itself.
      allOf:
        - {$ref: "#/components/schemas/BvmBound"}
        - type: object
          required: [dimension, paper]
          properties:
            dimension: {type: integer, description: The number of free parameters.}
            confidence: {type: number, format: double, description: "Absent for a data set, whose bounds are certain."}
            paper: {$ref: "#/components/schemas/BvmBound", description: By Lemma 3.5 of Katsevich (2024).}
    BvmBound:
      description: A bound with its terms and quantities, or the `reason` why there is none.
      type: object
      properties:
        "n":
          description: The sample size given, or the least found that reaches `target`. Absent if none does.
          type: number
          format: double
        tv_bound:
          description: The sum of the terms. It bounds the total-variation distance from the posterior to N(MLE, (nF)^-1), and says nothing from 1 up.
          type: number
          format: double
          minimum: 0
        terms: {$ref: "#/components/schemas/BvmTerms"}
        quantities: {$ref: "#/components/schemas/BvmQuantities"}
        reason: {type: string, description: The hypothesis that fails., x-go-type-skip-optional-pointer: true}
    BvmTerms:
      description: Bounds on three distances in total variation.
      type: object
      required: [prior, laplace, fisher]
      properties:
        prior: {type: number, format: double, minimum: 0, description: From the posterior to that under a flat prior.}
        laplace: {type: number, format: double, minimum: 0, description: From that to its Laplace approximation.}
        fisher: {type: number, format: double, minimum: 0, description: "From that to the Gaussian with the Fisher information in place of the Hessian."}
    BvmQuantities:
      description: Upper bounds on the paper's quantities, in the norm of the Fisher information of one observation.
      type: object
      required: [mle_radius, ball_radius, delta01, m0]
      properties:
        mle_radius: {type: number, format: double, description: The distance from the truth to the MLE.}
        ball_radius: {type: number, format: double, description: "Of the ball round the truth on which `delta3` and `delta01` hold."}
        delta3:
          description: The third derivative of the log likelihood over n. Absent if only the smaller ball round the MLE has a bound.
          type: number
          format: double
        delta01: {type: number, format: double, description: The gradient of the log prior.}
        m0: {type: number, format: double, description: "log(highest prior density / that at the truth) / dimension."}

    Problem:
      description: An RFC 9457 problem.
      type: object
      required: [status, title, code, detail]
      properties:
        status: {type: integer, description: The HTTP status.}
        title: {type: string, description: The status in words.}
        code:
          description: Stable, for programs.
          type: string
          enum:
            - invalid_request
            - unauthorized
            - not_found
            - method_not_allowed
            - too_slow
            - too_large
            - unsupported_media_type
            - separation
            - collinear
            - boundary_mode
            - no_mode
            - time_limit
            - internal
            - overloaded
        detail: {type: string, description: "The cause and the way out, for people. It can quote the data."}
        pointer: {type: string, description: "The JSON pointer of the field at fault, if one is.", x-go-type-skip-optional-pointer: true}
