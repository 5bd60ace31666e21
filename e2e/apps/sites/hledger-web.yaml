# hledger-web 1.25. Start it with --base-url set to the origin.
site: Household books
origin: http://127.0.0.1:8080
upstream: http://127.0.0.1:5000

# It has no users, and its cookie only holds the form's token, so there is no login.
alerts: "#message"

routes:
  journal:
    path: /journal
    controls:
      new_entry: {role: button, name: Add a transaction}
      date: {placeholder: Date}
      description: {placeholder: Description}
      to: {placeholder: Account 1}
      amount: {placeholder: Amount 1}
      from: {placeholder: Account 2}
      add: {role: button, name: add}

# These pages replace or hand out the whole journal.
forbidden:
  - /manage
  - "/edit/{file...}"
  - "/upload/{file...}"
  - "/download/{file...}"

operations:
  book:
    request: POST /add
    description: Books an expense against the checking account.
    effects: [books_entry]
    inputs:
      date: {pattern: '\d{4}-\d\d-\d\d', description: "As in 2026-02-28."}
      description: {max_length: 80, pattern: "[^;|]*"} # A semicolon would start a comment, which can redate the entry.
      account: {enum: ["expenses:food", "expenses:office"]}
      amount: {type: decimal, min: 0.01, max: 200, description: In dollars.}
    form:
      _formid: identify-add
      _token: {opaque: 64}
      date: {input: date}
      description: {input: description}
      # Accounts and amounts pair up by position. The second amount is left for hledger to work out.
      account: [{input: account}, "assets:checking", {const: "", repeat: 2}]
      amount: [{template: "${inputs.amount} USD"}, {const: "", repeat: 3}]
      submit: ""
    budget: {sum: amount, max: 250, per: 24h, by: site}
    succeeds: {status: 303, location: /journal}
    fails: {status: 200} # It shows the form again.

workflows:
  book_expense:
    description: Book one expense, paid from the checking account.
    steps:
      - {click: journal.new_entry}
      - {fill: journal.date, input: date}
      - {fill: journal.description, input: description}
      - {fill: journal.to, input: account}
      - {fill: journal.amount, value: "${inputs.amount} USD"}
      - {fill: journal.from, value: "assets:checking"}
      - {click: journal.add, sends: book}
    example: {date: "2026-02-03", description: Groceries, account: "expenses:food", amount: 12.50}
