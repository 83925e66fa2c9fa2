version: "2"
run:
  timeout: 10m
linters:
  default: standard
  enable: [copyloopvar, errorlint, misspell, modernize, nilnesserr, unconvert, usestdlibvars, wastedassign]
  settings:
    errorlint:
      errorf: false # %v is used on purpose, where an inner error's exit code must not win
  exclusions:
    presets: [std-error-handling]
    rules:
      - linters: [staticcheck] # it does not know this option of the JSON package that we use
        text: "unknown `embed` tag option"
formatters:
  enable: [gofmt, goimports]
  settings:
    goimports:
      local-prefixes: [fleetkit]
