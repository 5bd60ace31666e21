site: API
origin: http://a.test
upstream: http://b.test
api:
  identity_check: POST /halfspan/quote
  sign_in: /login?next=consent
  credential: {header: authorization, secret_env: API_KEY}
operations:
  pay:
    api: true
    request: POST /accounts/{account}/payments
    effects: [money]
    narrow: amount
    returns: [id, payee.name]
    rules: {require: 'subject != "" && agent != "intern"', else: Not this agent.}
    budget: {sum: amount, max: 900, per: 24h, by: subject}
    inputs:
      account: {pattern: '[a-z][a-z é;?#&+]*', max_length: 20}
      amount: {type: decimal, min: -5}
      urgent: boolean
      speed: {enum: [slow, fast]}
      tier: {enum: [1, "2", true]}
      memo: {multiline: true, optional: true}
      labels: {items: integer}
      tags: {items: string, optional: true}
      city: {optional: true}
    headers: {X-Speed: {input: speed}, X-Trace: {opaque: 20, optional: true}}
    json:
      version: 2
      draft: null
      amount: {input: amount}
      price: {template: "${inputs.amount} USD"}
      urgent: {input: urgent}
      speed: {input: speed, map: {slow: 0, fast: "1"}}
      tier: {input: tier}
      memo: {input: memo}
      labels: {input: labels}
      tags: {input: tags, items: {fields: {name: {template: "${item}"}, note: {opaque: 9, optional: true}}}}
      address: {optional: true, fields: {city: {input: city}, kind: home}}
      nonce: {opaque: 9, optional: true}
  list:
    api: true
    request: GET /files/{folder...}
    returns: all
    read_grant: {uses: 10, for: 5m}
    inputs:
      folder: {pattern: '[a-z]+(/[a-z é]+)*'}
      page: {type: integer, optional: true}
      states: {items: {enum: [open, shut]}}
      search: {optional: true}
    query: {page: {input: page, empty: "1st"}, "state[]": {input: states}, q: {input: search, template: "is:${inputs.search}"}}
  post:
    api: true
    request: POST /posts
    inputs: &post
      title: string
      text: {multiline: true}
      pinned: boolean
      draft: {type: boolean, optional: true}
      ids: {items: integer}
      mode: {enum: [a, b], optional: true}
    form: &fields
      do: save
      title: {input: title}
      slug: {template: "${inputs.title}/${inputs.pinned}"}
      text: {input: text, crlf: true}
      pinned: ["0", {input: pinned, checkbox: "1"}]
      draft: {input: draft, map: {"true": "y", "false": "n"}}
      ids: {input: ids, join: ",", empty: none}
      mode: {input: mode}
      gone: {absent: true}
  parts: {api: true, request: POST /parts, inputs: *post, multipart: *fields}
  rpc:
    api: true
    request: POST /rpc
    content_type: text/plain
    inputs: {first: {type: integer, optional: true}, rest: {items: boolean}, last: {optional: true}}
    json: [add, {input: first}, {input: rest}, [{const: 1, repeat: 2}], {input: last}]
  note: {api: true, request: PUT /note, inputs: {text: {multiline: true}}, raw: {input: text}, content_type: text/plain}
  ping: {api: true, request: DELETE /ping}
