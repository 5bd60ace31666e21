version: "2"

run:
  relative-path-mode: gomod
  build-tags: [apps, bench, mcpclients, soak]

formatters:
  enable: [gofmt, goimports]
  settings:
    goimports:
      local-prefixes: [halfspan]

issues:
  max-issues-per-linter: 0
  max-same-issues: 0

linters:
  default: standard
  enable:
    - asciicheck
    - bidichk
    - bodyclose
    - copyloopvar
    - depguard
    - durationcheck
    - errorlint
    - gocritic
    - gosec
    - intrange
    - makezero
    - misspell
    - modernize
    - nilnesserr
    - nolintlint
    - reassign
    - revive
    - unconvert
    - usestdlibvars
    - wastedassign

  exclusions:
    presets: [std-error-handling]
    paths: [node_modules]
    rules:
      - {path: _test\.go, linters: [gosec, bodyclose]}

  settings:
    errcheck:
      exclude-functions: ["(net/http.ResponseWriter).Write"] # fails only when the client has left
    gocritic:
      disabled-checks: [ifElseChain]
    gosec:
      excludes:
        - G101 # takes the name of a header or a code for a credential
        - G104 # errcheck's job
        - G115 # every integer conversion
        - G204 # Halfspan starts Chromium and PostgreSQL from the paths where it finds them
        - G304 # and reads the files that its user names
        - G702 # the same two, found by taint analysis
        - G703
    nolintlint:
      require-explanation: true
      require-specific: true
    revive:
      rules:
        - name: context-as-argument
          arguments: [{allowTypesBefore: "*testing.T,*testing.B,testing.TB"}]
        - name: context-keys-type
        - name: dot-imports
        - name: error-naming
        - name: error-return
        - name: exported
          arguments: [disableStutteringCheck, disableChecksOnMethods]
        - name: file-length-limit
          arguments: [{max: 500}]
        - name: indent-error-flow
        - name: package-comments
        - name: receiver-naming
        - name: superfluous-else
        - name: time-equal
        - name: var-naming
    staticcheck:
      # Errors that people read are sentences, and may start with a name such as PostgreSQL.
      checks: [all, -ST1000, -ST1003, -ST1005, -ST1020, -ST1021, -ST1022, -QF1001, -QF1008]

    # The import arrows. Each package lists all of Halfspan that it may reach, directly or through
    # others, and must meet every rule that names it.
    # A name covers its subpackages unless it ends in $. Tests, cmd and e2e may import anything.
    depguard:
      rules:
        pure:
          list-mode: lax
          files: ["${base-path}/workflows/**", "${base-path}/guardian/decide/**", "!$test"]
          allow: [net/http$, net/netip, net/textproto, net/url]
          deny:
            - {pkg: os, desc: a pure package does no I/O}
            - {pkg: net, desc: a pure package does no I/O}
            - {pkg: syscall, desc: a pure package does no I/O}
            - {pkg: io/ioutil, desc: a pure package does no I/O}
            - {pkg: database, desc: a pure package does no I/O}
            - {pkg: github.com/jackc, desc: a pure package does no I/O}
        sql:
          list-mode: lax
          files: ["$all", "!${base-path}/store/**", "!${base-path}/e2e/**", "!$test"]
          deny:
            - {pkg: github.com/jackc, desc: all SQL lives in the store}
            - {pkg: database/sql, desc: all SQL lives in the store}
        mcp:
          list-mode: lax
          files: ["${base-path}/mcp/**", "!$test"]
          allow: [halfspan/guardian/protocol, halfspan/mcp, halfspan/supervisor, halfspan/workflows]
          deny: &others [{pkg: halfspan/, desc: no import arrow leads there; see .golangci.yml}]
        supervisor:
          list-mode: lax
          files: ["${base-path}/supervisor/*.go", "!$test"]
          allow: [halfspan/guardian/protocol, halfspan/supervisor, halfspan/workflows]
          deny: *others
        supervisor-browser:
          list-mode: lax
          files: ["${base-path}/supervisor/browser/**", "!$test"]
          allow: [halfspan/supervisor/browser, halfspan/workflows/limits, halfspan/workflows/page]
          deny: *others
        supervisor-record:
          list-mode: lax
          files: ["${base-path}/supervisor/record/**", "!$test"]
          allow: [halfspan/supervisor/browser, halfspan/supervisor/record, halfspan/workflows]
          deny: *others
        supervisor-playwright:
          list-mode: lax
          files: ["${base-path}/supervisor/playwright/**", "!$test"]
          allow: [halfspan/guardian/protocol, halfspan/supervisor/browser, halfspan/supervisor/playwright, halfspan/workflows/limits, halfspan/workflows/page]
          deny: *others
        proxy:
          list-mode: lax
          files: ["${base-path}/proxy/**", "!$test"]
          allow: [halfspan/guardian, halfspan/migrations, halfspan/proxy, halfspan/store, halfspan/workflows]
          deny: *others
        proxy-gate:
          list-mode: lax
          files: ["${base-path}/proxy/*.go", "${base-path}/proxy/enforce/**", "!$test"]
          deny:
            - {pkg: halfspan/guardian/api, desc: it is handed to the gate}
            - {pkg: halfspan/guardian/console, desc: it is handed to the gate}
            - {pkg: halfspan/proxy/middleware, desc: it is handed to the gate}
        proxy-traffic:
          list-mode: lax
          files: ["${base-path}/proxy/traffic/**", "!$test"]
          allow: [halfspan/guardian$, halfspan/guardian/protocol, halfspan/workflows]
          deny: *others
        proxy-lockfile:
          list-mode: lax
          files: ["${base-path}/proxy/lockfile/**", "!$test"]
          allow: [halfspan/proxy/lockfile, halfspan/workflows]
          deny: *others
        proxy-classify:
          list-mode: lax
          files: ["${base-path}/proxy/classify/**", "!$test"]
          allow: [halfspan/guardian/protocol, halfspan/proxy/classify, halfspan/workflows]
          deny: *others
        guardian:
          list-mode: lax
          files: ["${base-path}/guardian/**", "!$test"]
          allow: [halfspan/guardian, halfspan/migrations, halfspan/store, halfspan/workflows]
          deny: *others
        guardian-core:
          list-mode: lax
          files: ["${base-path}/guardian/*.go", "!$test"]
          deny:
            - {pkg: halfspan/guardian/api, desc: the guardian knows none of its faces}
            - {pkg: halfspan/guardian/approval, desc: the guardian knows none of its faces}
            - {pkg: halfspan/guardian/consent, desc: the guardian knows none of its faces}
            - {pkg: halfspan/guardian/console, desc: the guardian knows none of its faces}
            - {pkg: halfspan/guardian/metrics, desc: the guardian knows none of its faces}
            - {pkg: halfspan/guardian/pages, desc: the guardian knows none of its faces}
        guardian-decide:
          list-mode: lax
          files: ["${base-path}/guardian/decide/**", "!$test"]
          allow: [halfspan/guardian/decide, halfspan/guardian/protocol, halfspan/workflows]
          deny: *others
        guardian-protocol:
          list-mode: lax
          files: ["${base-path}/guardian/protocol/**", "!$test"]
          allow: [halfspan/guardian/protocol, halfspan/workflows/limits, halfspan/workflows/page]
          deny: *others
        guardian-notify:
          list-mode: lax
          files: ["${base-path}/guardian/notify/**", "!$test"]
          allow: [halfspan/guardian/notify, halfspan/workflows]
          deny: *others
        guardian-permit:
          list-mode: lax
          files: ["${base-path}/guardian/permit/**", "!$test"]
          allow: [halfspan/guardian/permit, halfspan/workflows/limits]
          deny: *others
        guardian-review:
          list-mode: lax
          files: ["${base-path}/guardian/review/**", "!$test"]
          allow: [halfspan/guardian/review, halfspan/workflows]
          deny: *others
        guardian-company:
          list-mode: lax
          files: ["${base-path}/guardian/company/**", "!$test"]
          allow: [halfspan/guardian/company, halfspan/workflows/limits]
          deny: *others
        guardian-evidence:
          list-mode: lax
          files: ["${base-path}/guardian/evidence/**", "!$test"]
          allow: [halfspan/guardian/evidence, halfspan/guardian/permit, halfspan/workflows/limits]
          deny: *others
        guardian-pages:
          list-mode: lax
          files: ["${base-path}/guardian/pages/**", "!$test"]
          allow: [halfspan/guardian/pages, halfspan/guardian/protocol, halfspan/guardian/trace, halfspan/workflows/limits, halfspan/workflows/page]
          deny: *others
        guardian-trace:
          list-mode: lax
          files: ["${base-path}/guardian/trace/**", "!$test"]
          allow: [halfspan/guardian/protocol, halfspan/guardian/trace, halfspan/workflows/limits, halfspan/workflows/page]
          deny: *others
        guardian-metrics:
          list-mode: lax
          files: ["${base-path}/guardian/metrics/**", "!$test"]
          allow: [halfspan/guardian/metrics, halfspan/guardian/protocol, halfspan/guardian/trace, halfspan/workflows/limits, halfspan/workflows/page]
          deny: *others
        guardian-upstream:
          list-mode: lax
          files: ["${base-path}/guardian/upstream/**", "!$test"]
          allow: [halfspan/guardian/protocol, halfspan/guardian/upstream, halfspan/workflows]
          deny: *others
        workflows:
          list-mode: lax
          files: ["${base-path}/workflows/*.go", "!$test"]
          allow: [halfspan/workflows]
          deny: *others
        workflows-page:
          list-mode: lax
          files: ["${base-path}/workflows/page/**", "!$test"]
          allow: [halfspan/workflows/limits, halfspan/workflows/page]
          deny: *others
        workflows-match:
          list-mode: lax
          files: ["${base-path}/workflows/match/**", "!$test"]
          allow: [halfspan/workflows/limits, halfspan/workflows/match, halfspan/workflows/page]
          deny: *others
        workflows-filter:
          list-mode: lax
          files: ["${base-path}/workflows/filter/**", "!$test"]
          allow: [halfspan/workflows/filter, halfspan/workflows/limits]
          deny: *others
        workflows-login:
          list-mode: lax
          files: ["${base-path}/workflows/login/**", "!$test"]
          allow: [halfspan/workflows/limits, halfspan/workflows/login]
          deny: *others
        workflows-limits:
          list-mode: lax
          files: ["${base-path}/workflows/limits/**", "!$test"]
          allow: [halfspan/workflows/limits]
          deny: *others
        store:
          list-mode: lax
          files: ["${base-path}/store/**", "!$test"]
          allow: [halfspan/migrations, halfspan/store, halfspan/workflows/limits]
          deny: *others
        migrations:
          list-mode: lax
          files: ["${base-path}/migrations/**", "!$test"]
          allow: [halfspan/migrations, halfspan/workflows/limits]
          deny: *others
