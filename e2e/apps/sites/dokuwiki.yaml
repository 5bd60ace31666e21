# DokuWiki 2022-07-31, without URL rewriting.
site: Team wiki
origin: http://127.0.0.1:8080
upstream: http://127.0.0.1:8000
alerts: div.error

x-name: &name {opaque: 200}
x-token: &token {opaque: 64}

login:
  cookies: [DokuWiki, "DW*"] # The second name ends in a hash of the wiki's address.
  user: sign_in.u
  steps:
    - {click: signed_out.log_in, then: sign_in}
    - {fill: sign_in.user, secret: user}
    - {fill: sign_in.password, secret: password}
    - {click: sign_in.submit, sends: sign_in}

# Every page is /doku.php, so the query and the DOM tell them apart.
routes:
  signed_out:
    path: /doku.php
    marker: {css: "body:not(:has(#dw__login)) #dokuwiki__usertools .login"}
    controls:
      log_in: {css: "#dokuwiki__usertools .login a"}
  sign_in:
    path: /doku.php
    marker: {css: "#dw__login"}
    controls:
      user: {label: Username}
      password: {label: Password}
      submit: {role: button, name: Log In}
  page:
    path: /doku.php
    query: {id: "{page}"}
    marker: {css: .mode_show.loggedIn}
  editor:
    path: /doku.php
    query: {id: "{page}", do: edit}
    marker: {css: "#edbtn__save"}
    controls:
      text: {css: "#wiki__text"}
      summary: {label: Edit summary}
      save: {role: button, name: Save}

# DokuWiki does these on a GET too, and a read passes unless it is listed here.
forbidden:
  - {request: GET /doku.php, query: {do: [revert, admin, subscribe, profile, profile_delete, draftdel]}}
  - {request: GET /doku.php, query: {delete: "*"}}
  - {request: GET /doku.php, query: {mediado: "*"}}
  - /lib/exe/mediamanager.php
  - /lib/exe/xmlrpc.php
  - GET /lib/exe/ajax.php

unguarded:
  sign_in:
    request: POST /doku.php
    query: {id: *name}
    form: {sectok: *token, id: *name, do: login, u: *name, p: *name}
    succeeds: {status: 302}

operations:
  save:
    request: POST /doku.php
    description: Replaces the text of a page.
    effects: [changes_page]
    inputs:
      page: {enum: ["wiki:welcome", "playground:playground"]}
      text: {multiline: true, min_length: 1, pattern: '(?s).*\S.*'} # Saving a blank page deletes it.
      summary: {max_length: 100}
    query: {id: {input: page}, do: edit}
    form:
      sectok: *token
      id: {input: page}
      rev: "0"
      date: {unchanged: true}
      # What is saved is prefix, wikitext and suffix together.
      prefix: {unchanged: true}
      suffix: {unchanged: true}
      changecheck: {unchanged: true}
      target: section
      wikitext: {input: text}
      summary: {input: summary}
      "do[save]": "1"
    baseline: {request: GET /doku.php, query: {id: {input: page}, do: edit}, within: dw__editform}
    succeeds: {status: 302}
    fails: {status: 200} # A bad token, a conflict or a blocked word.

workflows:
  edit_page:
    description: Replace the whole text of one page.
    steps:
      - {fill: editor.text, input: text}
      - {fill: editor.summary, input: summary}
      - {click: editor.save, sends: save}
    example: {page: "wiki:welcome", text: "====== Welcome ======\n\nAsk in the team's channel.", summary: Shorten}
