# The bank's JSON API. SiteFileWithAPI puts this where site.yaml's operations begin, so they must come last here.
api:
  identity_check: POST /halfspan/quote # names the customer who is signed in
  sign_in: /login
  credential: {header: Bank-Service-Key, secret_env: BANK_API_KEY}

operations:
  list_accounts:
    api: true
    description: List the customer's accounts and balances.
    request: GET /api/accounts
    effects: [reads_accounts]
    read_grant: {uses: 10, for: 5m}
    returns: [customer.name, accounts.id, accounts.name, accounts.balance, accounts.number.last_four]

  pay:
    api: true
    description: Move money between accounts, or to a saved payee.
    request: POST /api/transfers
    effects: [moves_money]
    inputs:
      from: {enum: [checking, savings]}
      to: {enum: [checking, savings, landlord]}
      amount: {type: decimal, scale: 2, min: "0.01", max: "500.00"}
      memo: {type: string, max_length: 140, default: ""}
    json:
      from: {input: from}
      to: {input: to}
      amount: {input: amount}
      memo: {input: memo}
    narrow: amount
    rules:
      - {require: inputs.from != inputs.to, else: Choose two different accounts.}
    budget: {sum: amount, max: "2000.00", per: 24h, by: subject}
    company_check: POST /halfspan/quote
    approval:
      terms:
        Amount: ${inputs.amount} USD
        From: ${facts.from_name}
        To: ${facts.to_name}
        Fee: ${facts.fee} USD
        Memo: ${inputs.memo}
    succeeds: {status: 201, json: {id: "{receipt}"}}
    fails: {status: 422}
    returns: [id, amount, fee, memo, from.name, to.name]

