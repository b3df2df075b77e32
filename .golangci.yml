version: "2"

linters:
  default: standard
  enable:
    - bodyclose
    - copyloopvar
    - depguard
    - errorlint
    - gocritic
    - misspell
    - nolintlint
    - revive
    - unconvert
    - unparam
    - usetesting
    - wastedassign
  exclusions:
    presets:
      - std-error-handling
  settings:
    errorlint:
      errorf: false
    revive:
      rules:
        - name: exported
          arguments: [disableStutteringCheck]
        - name: package-comments
        - name: context-as-argument
          arguments:
            - allowTypesBefore: "*testing.T,testing.TB,*testing.B"
        - name: error-return
        - name: indent-error-flow
        - name: unreachable-code
        - name: var-naming
    # These are the import rules of docs/architecture.md. Tests may import anything.
    depguard:
      rules:
        docker-libraries:
          files: ["!**/docker/**", "!$test"]
          deny:
            - pkg: github.com/docker/
            - pkg: github.com/testcontainers/
        impl:
          files: ["**/impl/**", "!$test"]
          list-mode: lax
          allow:
            - github.com/faultline/faultline/impl
            - github.com/faultline/faultline/internal
            - github.com/faultline/faultline/harness/finding
            - github.com/faultline/faultline/harness/plan
            - github.com/faultline/faultline/harness/record
            - github.com/faultline/faultline/harness/runtime
          deny:
            - pkg: github.com/faultline/faultline
        checker:
          files: ["**/checker/**", "!$test"]
          deny:
            - pkg: github.com/faultline/faultline/impl/scp$
            - pkg: github.com/faultline/faultline/impl/kauri$
            - pkg: github.com/faultline/faultline/impl/quorum
            - pkg: github.com/faultline/faultline/impl/store
            - pkg: github.com/faultline/faultline/nemesis
            - pkg: github.com/faultline/faultline/harness$
        wiring:
          files: ["!**/harness/cli/**", "!**/harness/faulttest/**", "!**/docker/**", "!**/reports/**", "!$test"]
          deny:
            - pkg: github.com/faultline/faultline/docker
            - pkg: github.com/faultline/faultline/reports
        reports:
          files: ["**/reports/**", "!$test"]
          list-mode: lax
          allow:
            - github.com/faultline/faultline/internal
            - github.com/faultline/faultline/harness/finding
            - github.com/faultline/faultline/harness/plan
            - github.com/faultline/faultline/harness/record
            - github.com/faultline/faultline/harness/runtime
          deny:
            - pkg: github.com/faultline/faultline

formatters:
  enable:
    - gofmt
