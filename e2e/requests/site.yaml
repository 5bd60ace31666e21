site: Shop
origin: http://127.0.0.1:8080
upstream: http://127.0.0.1:9000
limits: {body: 200KB}
login:
  cookies: [sid]
  sign_in: sign_in
routes:
  home:
    path: /home
    controls:
      go: {role: button, name: Go}
  wiki: /wiki
public: [/help]
websockets: [/events]
forbidden:
  - "/admin/{rest...}"
  - {request: /wiki, query: {do: [admin]}}
unguarded:
  sign_in: {request: POST /login, form: {user: {opaque: 64}}}
  draft: {request: POST /draft, json: {doc: {opaque: 150KB, nested: true}}}
  preview: {request: POST /wiki, form: {do: preview, text: {opaque: 150KB}}}
operations:
  pay:
    request: POST /shop/pay
    inputs: {amount: {type: decimal, max: 500}}
    everyone: {amount: {max: 1000}}
    query: {ref: {opaque: 16, optional: true}}
    headers: {X-Tenant: {opaque: 16, optional: true}}
    form: {amount: {input: amount}, csrf: {opaque: 16, optional: true}}
    succeeds: {status: 200}
  order:
    request: POST /order
    inputs: {amount: {type: decimal, max: 500}}
    everyone: {amount: {max: 1000}}
    json: {order: {fields: {amount: {input: amount}}}}
  attach:
    request: POST /attach
    inputs: {amount: {type: decimal, max: 500}}
    everyone: {amount: {max: 1000}}
    multipart: {amount: {input: amount}}
  ping: {request: "POST /ping/{n}", params: {n: {opaque: 4}}}
  revert: {request: GET /wiki, query: {do: revert}}
  remove: {request: GET /remove, query: {confirm: 1, id: {opaque: 8}}}
  purge: {request: GET /purge, permit: everyone}
  save: {request: POST /wiki, form: {do: save, text: {opaque: 64}}}
  rename:
    request: PUT /project
    json: {name: {opaque: 16}, owner: {unchanged: true}}
    baseline: {request: GET /project}
workflows:
  pay: {steps: {click: home.go, sends: pay}}
  order: {steps: {click: home.go, sends: order}}
  attach: {steps: {click: home.go, sends: attach}}
  ping: {steps: {click: home.go, sends: ping}}
  revert: {steps: {click: home.go, sends: revert}}
  purge: {steps: {click: home.go, sends: purge}}
  save: {steps: {click: home.go, sends: save}}
  rename: {steps: {click: home.go, sends: rename}}
