# Requests in the shapes that a code forge, a wiki, a ledger and a JSON API send.
site: Assorted
origin: https://Apps.example:443/
upstream: http://127.0.0.1:9000
x-token: &token {opaque: 128}

login:
  cookies: [DokuWiki, "DW*"]
  user: wiki_login.u
routes:
  issue:
    path: /member/notes/issues/{number}
    controls:
      menu: {css: .labels}
      label: {text: "${item}", within: menu}
      comment: {label: Comment}
      state: {label: State}
      close: {css: "#status-button"}
  wiki_page: {path: /doku.php, query: {id: "{page}"}}
public: ["/lib/{file...}"]
websockets: [/events]
headers: [X-Tenant-Hint]
forbidden:
  - "/admin/{rest...}"
  - {request: GET /doku.php, query: {do: [admin, media], delete: "*"}}

unguarded:
  wiki_login:
    request: POST /doku.php
    query: {id: *token, do: login}
    form: {id: *token, do: login, u: *token, p: *token}
    succeeds: {status: 302}
  wiki_preview:
    request: POST /doku.php
    query: {id: *token, do: edit}
    form: {id: *token, prefix: *token, wikitext: {opaque: 1MB}, "do[preview]": *token}
  wiki_call:
    request: POST /ajax.php
    form: {call: *token}

operations:
  wiki_save:
    request: POST /doku.php
    aliases: [/index.php]
    permit: everyone
    inputs: {page: {pattern: "[a-z:]+"}, text: {multiline: true}, minor: {type: boolean, default: false}}
    query: {id: *token, do: edit}
    form:
      id: {input: page}
      prefix: {unchanged: true}
      wikitext: {input: text, crlf: true}
      minor: {input: minor, checkbox: "1"}
      "do[save]": "1"
    baseline: {request: GET /doku.php, query: {id: {input: page}, do: edit}}
  wiki_revert:
    request: GET /doku.php
    inputs: {page: string, rev: integer}
    query: {id: {input: page}, do: revert, rev: {input: rev}}
  wiki_purge: {request: POST /ajax.php, form: {call: purge}}
  new_issue:
    request: POST /member/notes/issues/new
    inputs:
      title: string
      labels: {items: {enum: [bug, docs]}, optional: true}
      attachment: {type: file, max: 1KB, types: [text/*], optional: true}
    multipart:
      _csrf: *token
      title: {input: title}
      label_ids: {input: labels, join: ",", map: {bug: 1, docs: 6}}
      file: {file: attachment}
      ref: ""
  comment:
    request: POST /member/notes/issues/{number}/comments
    inputs: {number: integer, text: {multiline: true, optional: true}}
    everyone: {text: {max_length: 10}}
    form: {content: {input: text}, status: {absent: true}}
  close:
    request: POST /member/notes/issues/{number}/comments
    effects: closes_issue
    inputs: {number: integer, text: {multiline: true, optional: true}}
    form: {content: {input: text}, status: close}
  label:
    request: POST /member/notes/issues/labels
    inputs: {number: integer, labels: {items: {enum: [bug, docs]}}}
    query: {issue_ids: {input: number}}
    form: {action: attach, id: {template: "${item}", map: {bug: 1, docs: 6}}}
  book:
    request: POST /add
    inputs: {from: string, to: string, amount: {type: decimal, max: 100.00}}
    everyone: {amount: {max: 5000}}
    rules: {require: inputs.from != inputs.to, else: Use two accounts., everyone: true}
    budget: [{sum: amount, max: 1000, per: 7d, by: subject}, {count: 3, per: 1h, by: site}]
    approval: true
    form:
      account: [{input: to}, {input: from}, {const: "", repeat: 2}]
      amount: [{template: "${inputs.amount} USD"}, {const: "", repeat: 3}]
  order:
    request: PUT /api/orders/{id}
    inputs: {id: integer, price: decimal, gift: boolean, tags: list, first: string, last: string}
    headers: {X-Mode: live}
    json:
      order:
        fields:
          price: {input: price}
          gift: {input: gift}
          version: 2
          address: {unchanged: address}
      name: {template: "${inputs.first} ${inputs.last}"}
      tags: {input: tags, items: {fields: {name: {template: "${item}"}}}}
    baseline: {request: "GET /api/orders/{id}", within: data}
    succeeds: {status: [200, 201], json: {ok: true, order.ref: "R-{ref}"}}
    fails: [{status: 422}, {contains: rejected}]
  note:
    request: PUT /api/note
    inputs: {text: string}
    content_type: text/plain
    raw: {input: text}

workflows:
  triage:
    inputs: {state: {enum: [done, stale], default: done}}
    steps:
      - {click: issue.label, each: labels, sends: label}
      - {fill: issue.comment, input: text}
      - {select: issue.state, input: state, options: {done: All done}}
      - {press: issue.close, key: Enter, dialog: accept, sends: close, then: issue}
  label_all:
    steps: {click: issue.menu, sends: {operation: label, times: labels}}
