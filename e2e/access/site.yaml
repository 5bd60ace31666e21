site: Ledger
origin: https://ledger.example
upstream: http://127.0.0.1:3000
login: {cookies: [sid]}
public: [/rates]
websockets: [/live]
api:
  identity_check: POST /check
  credential: {header: Authorization, secret_env: LEDGER_KEY}
routes:
  pay:
    path: /pay
    controls:
      send: {role: button, name: Send}
operations:
  pay:
    api: true
    request: POST /payments
    inputs: &payment {to: string, amount: {type: decimal, max: 500}}
    json: &fields {to: {input: to}, amount: {input: amount}}
    narrow: amount
    everyone: {amount: {max: 1000}}
    company_check: POST /check
    rules: &rules
      - {require: 'facts.payee == "known"', else: The payee is not known.}
    succeeds: {status: 201}
    returns: [id]
  wire:
    api: true
    request: POST /wires
    inputs: *payment
    json: *fields
    narrow: amount
    company_check: POST /check
    rules: *rules
    approval: true
    succeeds: {status: 201}
    returns: [id]
  list:
    api: true
    request: GET /payments
    read_grant: {uses: 10, for: 5m}
    returns: [items.id]
  report:
    api: true
    request: GET /reports/{kind}
    inputs: {kind: string}
    read_grant: {uses: 1, for: 30s}
    returns: [id, owner.name, items.total]
  ping:
    api: true
    request: POST /ping
workflows:
  pay:
    steps:
      - {click: pay.send, sends: pay}
