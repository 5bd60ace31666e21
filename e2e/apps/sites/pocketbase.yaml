# The dashboard of PocketBase 0.36: one page, with its routes in the fragment, on a JSON API.
site: Notes backend
origin: http://127.0.0.1:8080
upstream: http://127.0.0.1:8090
alerts: .alert-danger, .help-block-error

login:
  header: Authorization
  user: sign_in.identity
  steps:
    - {fill: sign_in.email, secret: user}
    - {fill: sign_in.password, secret: password}
    - {click: sign_in.submit, sends: sign_in}

routes:
  sign_in:
    path: /_/
    fragment: /login
    controls:
      email: {css: "input[type=email]"}
      password: {css: "input[type=password]"}
      submit: {role: button, name: Login}
  records:
    path: /_/
    fragment: /collections
    controls:
      notes: {css: .sidebar-list-item, text: notes}
      new_record: {css: .page-header button, text: New record}
      title: {label: title}
      create: {role: button, name: Create}
  settings:
    path: /_/
    fragment: /settings
    controls:
      name: {label: Application name}
      save: {role: button, name: Save changes}

forbidden:
  - "/api/backups/{rest...}"

unguarded:
  sign_in:
    request: POST /api/collections/_superusers/auth-with-password
    json: {identity: {opaque: 200}, password: {opaque: 200}}
    succeeds: {status: 200}
  # The page swaps its token for a new one each time it loads.
  renew:
    request: POST /api/collections/_superusers/auth-refresh

operations:
  add_note:
    request: POST /api/collections/notes0000000001/records
    description: Adds a record to the collection of notes.
    effects: [adds_note]
    inputs:
      title: {min_length: 1, max_length: 200}
    multipart:
      id: {const: "", optional: true}
      title: {input: title}
    succeeds: {status: 200, json: {id: "{note}"}}
    fails: {status: 400}

  rename:
    request: PATCH /api/settings
    description: Changes the application's name.
    effects: [changes_settings]
    inputs:
      name: {min_length: 1, max_length: 60}
    # The page sends every setting that it shows, to change one.
    json:
      meta:
        fields:
          appName: {input: name}
          appURL: {unchanged: meta.appURL}
          senderName: {unchanged: meta.senderName}
          senderAddress: {unchanged: meta.senderAddress}
          hideControls: {unchanged: meta.hideControls}
      batch: {unchanged: true}
      trustedProxy: {unchanged: true}
      rateLimits: {unchanged: true}
    baseline: {request: GET /api/settings}
    succeeds: {status: 200}
    fails: {status: 400}

workflows:
  add_note:
    description: Add one note.
    steps:
      - {click: records.notes}
      - {click: records.new_record}
      - {fill: records.title, input: title}
      - {click: records.create, sends: add_note}
    example: {title: Call the printer}

  rename:
    description: Change the name that the application shows and signs its mail with.
    steps:
      - {fill: settings.name, input: name}
      - {click: settings.save, sends: rename}
    example: {name: Field notes}
