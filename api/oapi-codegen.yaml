package: api
output: api.gen.go
generate:
  models: true
  client: true
compatibility:
  always-prefix-enum-values: true
output-options:
  include-tags: [inference]
  exclude-schemas: [Matrix, Numbers, Interval] # written by hand
  name-normalizer: ToCamelCaseWithInitialisms
  additional-initialisms: [TV, KL, SD, DF]
  prefer-skip-optional-pointer-on-container-types: true
