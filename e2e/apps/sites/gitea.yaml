# Gitea 1.25. An agent may open issues in member/notes and comment on them. With a person's
# passkey it may delete a repository whose name starts with "scratch-".
site: Gitea
origin: http://127.0.0.1:8080 # Gitea's ROOT_URL
upstream: http://127.0.0.1:3000
alerts: .flash-message, .toastify

x-csrf: &csrf {opaque: 128}
x-text: &text {type: string, multiline: true, max_length: 20000}

login:
  cookies: [i_like_gitea, gitea_incredible] # the session, and "Remember This Device"
  user: sign_in.user_name
  steps:
    - {fill: sign_in.user, secret: user}
    - {fill: sign_in.password, secret: password}
    - {click: sign_in.submit, sends: sign_in}

routes:
  sign_in:
    path: /user/login
    controls:
      user: {label: Username or Email Address}
      password: {label: Password}
      submit: {role: button, name: Sign In}
  home:
    path: /
  issues:
    path: /member/notes/issues
    controls:
      # The list is made of plain divs, so the file says which of them is a row.
      row: {css: "#issue-list > .flex-item", row: "#${inputs.number}"}
      open: {css: .issue-title, within: row}
  new_issue:
    path: /member/notes/issues/new
    controls:
      title: {placeholder: Title}
      text: {label: Leave a comment}
      attachment: {css: .dz-hidden-input}
      labels: {css: "[name=label_ids] + .dropdown"}
      label: {text: "${item}", within: labels}
      create: {role: button, name: Create Issue}
  issue:
    path: /member/notes/issues/{number}
    controls:
      form: {css: "#comment-form"}
      text: {label: Leave a comment, within: form}
      comment: {role: button, name: Comment, within: form}
  settings:
    path: /member/{repository}/settings
    controls:
      delete: {role: button, name: Delete This Repository}
      dialog: {css: "#delete-repo-modal"}
      name: {label: Repository Name, within: dialog}
      confirm: {role: button, name: Delete Repository, within: dialog}

public: [/user/login, "/assets/{file...}"]

# Any write that is not listed below is refused anyway. This also keeps an agent from reading these.
forbidden: ["/api/{rest...}", "/-/admin/{rest...}", "/user/settings/{rest...}"]

unguarded:
  sign_in:
    request: POST /user/login
    form: {_csrf: *csrf, user_name: {opaque: 256}, password: {opaque: 256}}
    succeeds: {status: 303}
  follow_redirect: # how a page moves on after it has saved something
    request: POST /-/fetch-redirect
    form: {redirect: {opaque: 256}}

operations:
  upload_attachment:
    request: POST /member/notes/issues/attachments
    effects: [stores_file]
    inputs:
      attachment: {type: file, max: 2MB, types: [text/plain, image/png], optional: true}
    multipart:
      file: {file: attachment}
    succeeds: {status: 200, json: {uuid: "{attachment}"}}

  open_issue:
    request: POST /member/notes/issues/new
    effects: [opens_issue]
    inputs:
      title: {type: string, min_length: 1, max_length: 255}
      text: *text
      labels: {items: {enum: [bug, enhancement, question]}, optional: true}
    multipart:
      _csrf: *csrf
      title: {input: title}
      content: {input: text}
      label_ids: {input: labels, join: ",", any_order: true, map: {bug: 1, enhancement: 3, question: 6}} # this repository's ids
      files: {receipt: upload_attachment.attachment, optional: true} # this task's upload, and no other
      # The rest of the form stays as it was served: no branch, milestone, project or assignee.
      ref: ""
      milestone_id: "0"
      project_id: "0"
      assignee_ids: ""
      redirect_after_creation: ""
      search: "" # the branch menu's filter
    budget: {count: 20, per: 24h, by: subject}
    succeeds: {status: 200, json: {redirect: "/member/notes/issues/{issue}"}}

  comment:
    request: POST /member/notes/issues/{number}/comments
    effects: [adds_comment]
    inputs: {number: integer, text: *text}
    multipart:
      _csrf: *csrf
      content: {input: text}
      status: {absent: true} # the same request with status=close closes the issue
    succeeds: {status: 200, json: {redirect: "/member/notes/issues/{issue}#issuecomment-{comment}"}}

  delete_repository:
    request: POST /member/{repository}/settings
    effects: [deletes_repository]
    inputs:
      repository: {type: string, pattern: "scratch-[a-z0-9-]+"}
    form:
      _csrf: *csrf
      action: delete # every form on the settings page posts here
      repo_name: {input: repository}
    approval:
      terms:
        Delete for ever: member/${inputs.repository}
    succeeds: {status: 303, location: /}

workflows:
  open_issue:
    description: Open an issue in member/notes, with labels and an attachment if you like.
    steps:
      - {fill: new_issue.title, input: title}
      - {fill: new_issue.text, input: text}
      - {upload: new_issue.attachment, input: attachment, sends: upload_attachment}
      - {id: open_labels, click: new_issue.labels}
      - {click: new_issue.label, each: labels}
      - {id: close_labels, click: new_issue.title} # the choice counts once the menu closes
      - {click: new_issue.create, sends: open_issue, then: issue}
    example:
      title: The export stops at 100 rows
      text: The log is attached.
      labels: [bug, question]
      attachment: {name: export.txt, type: text/plain, text: stopped at row 100}

  comment:
    description: Comment on an open issue of member/notes, from the first page of the list.
    steps:
      - {click: issues.open}
      - {fill: issue.text, input: text}
      - {click: issue.comment, sends: comment}
    example: {number: 1, text: This still happens.}

  delete_repository:
    description: Delete a scratch repository. A person must approve it.
    steps:
      - {click: settings.delete}
      - {fill: settings.name, input: repository}
      - {click: settings.confirm, sends: delete_repository, then: home}
    example: {repository: scratch-1}
