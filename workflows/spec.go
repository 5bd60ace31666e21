package workflows

// The format is these types, with those of api.go, notify.go, review.go and traffic.go. The decoder,
// the JSON Schema and the revisions all come from them, by tags:
//
//	key    the name in the file, then options: required, or short for the field that takes a
//	       value written in place of the whole mapping
//	doc    what it means
//	oneof  the values that a text may have
//	same   the spellings of a text, or of a table's names, that give one revision

type siteSpec struct {
	position
	Site         text                 `key:"site,required" doc:"The name that people see on approval pages."`
	Origin       text                 `key:"origin,required" doc:"The scheme and host that browsers see."`
	Upstream     text                 `key:"upstream,required" doc:"The scheme and host of the application."`
	Console      text                 `key:"console" doc:"The origin of the approval pages, on a host of its own."`
	Login        loginSpec            `key:"login" doc:"What carries a login, and how to sign in."`
	Routes       table[routeSpec]     `key:"routes" doc:"Pages and their controls, by name."`
	Public       list[text]           `key:"public" doc:"Paths that even a terminated session may read."`
	Forbidden    list[forbiddenSpec]  `key:"forbidden" doc:"Requests that no agent may make, matched loosely."`
	WebSockets   list[text]           `key:"websockets" doc:"Paths at which an agent's browser may open a WebSocket."`
	Unguarded    table[unguardedSpec] `key:"unguarded" doc:"Writes that need no permit, by name."`
	Operations   table[operationSpec] `key:"operations" doc:"Requests that need a permit, by name."`
	Workflows    table[workflowSpec]  `key:"workflows" doc:"The jobs that an agent may do, by name."`
	Headers      list[text]           `key:"headers" doc:"Request headers that pass beyond the ordinary ones. A name may end in *."`
	OtherOrigins list[text]           `key:"other_origins" doc:"Origins that the browser may go to, as for single sign-on."`
	Alerts       text                 `key:"alerts" doc:"A CSS selector for the site's messages, beyond role=alert."`
	Enforce      flag                 `key:"enforce" doc:"False records what would be refused and refuses nothing. Default true."`
	PreserveHost flag                 `key:"preserve_host" doc:"Whether the application sees the origin's Host. Default true."`
	Limits       limitsSpec           `key:"limits" doc:"Bounds that this site changes."`
	Edge         edgeSpec             `key:"edge" doc:"A CDN or firewall whose bot signals are trusted."`
	SignedAgents list[text]           `key:"signed_agents" doc:"Origins of agents whose Web Bot Auth signatures make a request supervised."`
	UpstreamAuth upstreamAuthSpec     `key:"upstream_auth" doc:"How the application knows that a request came through Halfspan."`
	Traffic      trafficSpec          `key:"traffic" doc:"Rules that allow, challenge, enroll or deny by bot score, User-Agent and address."`
	Review       reviewSpec           `key:"review" doc:"A model whose second opinion can pause or stop an agent."`
	Notify       list[notifySpec]     `key:"notify" doc:"Who is told of a waiting approval, a pause, a termination and an uncertain outcome."`
	Receipts     receiptsSpec         `key:"receipts" doc:"Lets the application settle dispatches by signed receipts."`
	API          apiSpec              `key:"api" doc:"How people delegate to API agents, and how their calls reach the application."`
}

type loginSpec struct {
	position
	Cookies list[text]     `key:"cookies" same:"anycase" doc:"The cookies that carry the login. A * stands for any text."`
	Header  text           `key:"header" same:"anycase" doc:"The header that carries the login."`
	Steps   list[stepSpec] `key:"steps" doc:"What the supervisor does on landing at the first step's route."`
	User    text           `key:"user" doc:"OPERATION.FIELD: the sign-in field that names the user."`
	SignIn  list[text]     `key:"sign_in" doc:"The unguarded writes that sign in. Default: those that the steps send."`
	SignOut list[text]     `key:"sign_out" doc:"The unguarded requests that sign out."`
}

type limitsSpec struct {
	position
	Body         size  `key:"body" doc:"The largest body that is read in order to be judged."`
	SessionBurst count `key:"session_burst" doc:"How many sessions one address may open at once."`
}

type edgeSpec struct {
	position
	Preset              text       `key:"preset" oneof:"cloudflare fastly aws_waf" doc:"Fills in the header names."`
	SecretHeader        text       `key:"secret_header" doc:"The header in which the edge sends its secret."`
	SecretEnv           text       `key:"secret_env" doc:"The environment variable that holds that secret."`
	Networks            list[text] `key:"networks" doc:"The edge's addresses, as CIDR ranges."`
	ClientIPHeader      text       `key:"client_ip_header" doc:"The header with the client's address."`
	ScoreHeader         text       `key:"score_header" doc:"The header with the bot score."`
	VerifiedHeader      text       `key:"verified_header" doc:"The header that says whether the bot is verified."`
	CategoryHeader      text       `key:"category_header" doc:"The header with a verified bot's category."`
	AssistantCategories list[text] `key:"assistant_categories" doc:"The categories that mean an AI assistant."`
}

type upstreamAuthSpec struct {
	position
	Header    text `key:"header" doc:"The header in which the application gets the secret."`
	SecretEnv text `key:"secret_env" doc:"The environment variable that holds the secret."`
	CertFile  text `key:"cert_file" doc:"A client certificate, in PEM."`
	KeyFile   text `key:"key_file" doc:"Its private key, in PEM."`
	CAFile    text `key:"ca_file" doc:"The authority that signed the application's certificate, in PEM."`
}

type forbiddenSpec struct {
	position
	Request text              `key:"request,required,short" same:"request" doc:"METHOD /path, or /path for any method."`
	Query   table[list[text]] `key:"query" doc:"Fields that must all be there, each with any of its values, or * for any value."`
	Body    table[list[text]] `key:"body" doc:"As query. Either kind counts wherever it stands in the request."`
}

type routeSpec struct {
	position
	Path     text               `key:"path,required,short" doc:"A path template, such as /transfers/{id}."`
	Query    table[text]        `key:"query" doc:"Keys that must be there, each with its value or a {parameter}."`
	Fragment text               `key:"fragment" doc:"A template for the text after #."`
	Marker   locatorSpec        `key:"marker" doc:"Something that must be in the DOM."`
	Controls table[controlSpec] `key:"controls" doc:"What steps may act on, by name."`
}

type controlSpec struct {
	locatorSpec
	Title text `key:"title" same:"prose" doc:"What agents and approvers see it called. Default: its name or label."`
}

type locatorSpec struct {
	position
	Role        text `key:"role" same:"anycase" doc:"An ARIA role."`
	Name        text `key:"name" doc:"The exact accessible name; goes with role."`
	Label       text `key:"label" doc:"The exact text of its label."`
	Placeholder text `key:"placeholder" doc:"Its exact placeholder."`
	TestID      text `key:"test_id" doc:"Its data-testid."`
	CSS         text `key:"css" doc:"A CSS selector."`
	Text        text `key:"text" doc:"Its exact visible text; alone, or narrowing another kind."`
	Within      text `key:"within" doc:"Another control of the route that contains it."`
	Frame       text `key:"frame" doc:"Another control of the route: the frame that holds it."`
	Row         text `key:"row" doc:"The whole text of some element in the same row or list item."`
}

type requestSpec struct {
	position
	Request text             `key:"request,required,short" same:"request" doc:"METHOD /path, where the path is a template."`
	Params  table[fieldSpec] `key:"params" doc:"Rules for the path's parameters. Default: the input of the same name."`
	Query   table[fieldSpec] `key:"query" doc:"Every field of the query."`
	Headers table[fieldSpec] `key:"headers" same:"anycase" doc:"Headers that are matched, and bound into the permit."`
}

type unguardedSpec struct {
	requestSpec
	Description text              `key:"description" same:"prose" doc:"What it does."`
	Inputs      table[inputSpec]  `key:"inputs" doc:"The values that it takes, by name."`
	Each        text              `key:"each" doc:"The list whose items ${item} stands for. Default: its only list."`
	Form        table[fieldSpec]  `key:"form" doc:"Every field of a URL-encoded body."`
	Multipart   table[fieldSpec]  `key:"multipart" doc:"Every part of a multipart body."`
	JSON        jsonSpec          `key:"json" doc:"Every field of a JSON object, or a list of rules for a JSON array."`
	Raw         *fieldSpec        `key:"raw" doc:"One rule for the whole body."`
	ContentType text              `key:"content_type" same:"anycase" doc:"The media type of a raw body, or of JSON that is sent as another type."`
	Succeeds    list[outcomeSpec] `key:"succeeds" doc:"The responses that prove success."`
	Fails       list[outcomeSpec] `key:"fails" doc:"The responses that prove that nothing happened."`
}

// jsonSpec is a mapping of fields, or a list of positions.
type jsonSpec struct {
	position
	Fields    table[fieldSpec] `key:",mapping"`
	Positions list[fieldSpec]  `key:",sequence"`
}

type operationSpec struct {
	unguardedSpec
	Aliases      list[text]        `key:"aliases" doc:"Other paths at which the application does the same. Requests there count as near matches."`
	Effects      list[text]        `key:"effects" doc:"What it does to the world. An agent must state them."`
	Rules        list[ruleSpec]    `key:"rules" doc:"Conditions that must hold."`
	Budget       list[budgetSpec]  `key:"budget" doc:"How much or how often, in a period."`
	CompanyCheck text              `key:"company_check" same:"request" doc:"METHOD /path of the application's endpoint that names the subject and the facts."`
	Reconcile    text              `key:"reconcile" same:"request" doc:"METHOD /path at which the application tells what became of an uncertain dispatch."`
	Facts        table[text]       `key:"facts" doc:"Facts that never change."`
	Approval     approvalSpec      `key:"approval" doc:"True, or the terms that a person signs."`
	Permit       text              `key:"permit" oneof:"everyone" doc:"Closes it to all callers without a permit."`
	Everyone     table[boundsSpec] `key:"everyone" doc:"Bounds on inputs that hold for all callers."`
	Baseline     baselineSpec      `key:"baseline" doc:"The read that serves the values of unchanged fields."`
	API          flag              `key:"api" doc:"API agents may call it, within a delegation."`
	Narrow       list[text]        `key:"narrow" doc:"The numeric inputs of which an API agent may be offered less."`
	Returns      returnsSpec       `key:"returns" doc:"The dotted paths of the JSON fields that an API agent sees, or all. Default: the body is withheld."`
	ReadGrant    readGrantSpec     `key:"read_grant" doc:"Lets an API agent repeat this GET on one permit."`
}

type boundsSpec struct {
	position
	Enum      list[text] `key:"enum" doc:"The only values allowed."`
	Min       text       `key:"min" doc:"The least number (default 0), or the fewest items of a list."`
	Max       text       `key:"max" doc:"The greatest number, the most items of a list, or the size of a file."`
	MinLength count      `key:"min_length" doc:"The fewest characters of a string."`
	MaxLength count      `key:"max_length" doc:"The most characters of a string."`
	Pattern   text       `key:"pattern" doc:"A regular expression that the whole string must match."`
	Types     list[text] `key:"types" same:"anycase" doc:"A file's media types, such as image/*."`
}

type inputSpec struct {
	boundsSpec
	Type        text       `key:"type,short" oneof:"string enum integer decimal boolean list file" doc:"Default: enum or list where enum or items is given, else string."`
	Description text       `key:"description" same:"prose" doc:"What an agent is told of it."`
	Scale       count      `key:"scale" doc:"A decimal's places. Default 2."`
	Multiline   flag       `key:"multiline" doc:"Allows line breaks and tabs in a string."`
	Items       *inputSpec `key:"items" doc:"What each item of a list is. Default: a string."`
	Default     anyValue   `key:"default" doc:"The value when a task gives none."`
	Optional    flag       `key:"optional" doc:"A task may leave it out, and its steps are then dropped."`
	Sensitive   flag       `key:"sensitive" doc:"Keeps it out of records, approvals and model prompts."`
}

type fieldSpec struct {
	position
	Input      text             `key:"input" doc:"The field holds this input."`
	Template   text             `key:"template" doc:"The field holds this text, with ${inputs.NAME} or ${item} filled in."`
	Const      scalar           `key:"const,short" doc:"The field holds exactly this."`
	Opaque     size             `key:"opaque" doc:"The field holds any text up to this many bytes."`
	Absent     flag             `key:"absent" doc:"The field is not there."`
	Unchanged  scalar           `key:"unchanged" same:"anycase" doc:"True: the field holds what the baseline served. Or its name there."`
	Receipt    text             `key:"receipt" doc:"OPERATION.NAME: the field holds what that operation captured earlier in the task."`
	File       text             `key:"file" doc:"The field holds this file input."`
	Fields     table[fieldSpec] `key:"fields" doc:"The field is a JSON object with exactly these fields."`
	Positions  list[fieldSpec]  `key:",sequence" doc:"A rule for each repeat of the field, or each item of a JSON array."`
	Optional   flag             `key:"optional" doc:"The field may be left out, unless that drops an input."`
	Repeat     count            `key:"repeat" doc:"A const or opaque field may appear up to this many times."`
	Identifies flag             `key:"identifies" doc:"True: the application never does this without the const. False: other requests share it."`
	Nested     flag             `key:"nested" doc:"An opaque JSON field may be an object or an array."`
	Map        table[text]      `key:"map" doc:"What the field holds for each value of the input."`
	Empty      text             `key:"empty" doc:"What the field holds when the input is empty or not given."`
	Join       text             `key:"join" doc:"What stands between a list's items. Without it the field repeats."`
	AnyOrder   flag             `key:"any_order" doc:"The items of a list may come in any order, as ticked boxes do."`
	Items      *fieldSpec       `key:"items" doc:"The rule for each item of a list in a JSON array, using ${item}."`
	Checkbox   text             `key:"checkbox" doc:"What the field holds when a boolean is true. It is absent when false."`
	CRLF       flag             `key:"crlf" doc:"True asks for CRLF line ends and false for LF."`
}

type ruleSpec struct {
	position
	Require  text `key:"require,required" doc:"A CEL condition over inputs, facts, subject and agent."`
	Else     text `key:"else" same:"prose" doc:"What the caller is told when it does not hold."`
	Everyone flag `key:"everyone" doc:"It holds for all callers, and may use inputs only."`
}

type budgetSpec struct {
	position
	Name  text   `key:"name" doc:"Operations that give the same name share the budget."`
	Sum   text   `key:"sum" doc:"The input that is added up."`
	Count scalar `key:"count" same:"anycase" doc:"The most dispatches, or true with max."`
	Max   text   `key:"max" doc:"The most that may be spent in a period."`
	Per   text   `key:"per,required" doc:"The sliding period, such as 30m, 24h or 7d."`
	By    text   `key:"by,required" oneof:"subject login site" doc:"Whose spending is counted together."`
}

type approvalSpec struct {
	position
	Required flag        `key:",short" doc:"True shows every input that is not sensitive."`
	Terms    table[text] `key:"terms" doc:"Labels and their texts, with ${inputs.NAME} and ${facts.NAME}."`
}

type outcomeSpec struct {
	position
	Status   list[count] `key:"status" doc:"The status, or any of these."`
	Location text        `key:"location" doc:"A template for the Location's path and query. Its parameters go into the receipt."`
	Contains list[text]  `key:"contains" doc:"Texts that the body must all hold."`
	JSON     table[text] `key:"json" doc:"Dotted paths in a JSON body, each with its value. A {name} captures."`
	Header   table[text] `key:"header" same:"anycase" doc:"Response headers, each with its value. A {name} captures."`
}

type baselineSpec struct {
	requestSpec
	Within text `key:"within" doc:"The form's id or name in HTML, or the object's dotted path in JSON."`
}

type workflowSpec struct {
	position
	Description text             `key:"description" same:"prose" doc:"What an agent is told that it does."`
	Inputs      table[inputSpec] `key:"inputs" doc:"Inputs beyond those of its operations."`
	Start       startSpec        `key:"start" doc:"The route on which it starts. Default: the first step's."`
	Steps       list[stepSpec]   `key:"steps,required" doc:"Its actions, in order."`
	Example     table[anyValue]  `key:"example" doc:"Inputs with which it can be tried on staging."`
}

type startSpec struct {
	position
	Route  text        `key:"route,required,short" doc:"A route."`
	Params table[text] `key:"params" doc:"The route's parameters, with ${inputs.NAME}. Default: the input of the same name."`
}

type stepSpec struct {
	position
	ID          text           `key:"id" doc:"Its name. Default: its control's."`
	Click       text           `key:"click" doc:"ROUTE.CONTROL to click."`
	DoubleClick text           `key:"double_click" doc:"ROUTE.CONTROL to click twice."`
	Fill        text           `key:"fill" doc:"ROUTE.CONTROL to type into."`
	Select      text           `key:"select" doc:"ROUTE.CONTROL in which to choose an option."`
	Check       text           `key:"check" doc:"ROUTE.CONTROL to tick or untick."`
	Press       text           `key:"press" doc:"ROUTE.CONTROL on which to press a key."`
	Upload      text           `key:"upload" doc:"ROUTE.CONTROL to give a file to."`
	Input       text           `key:"input" doc:"The input that it enters."`
	Value       text           `key:"value" doc:"The text that it enters, with ${inputs.NAME} or ${item}."`
	Secret      text           `key:"secret" doc:"The secret that a sign-in step enters."`
	Key         text           `key:"key" doc:"The key to press, such as Enter."`
	Options     table[text]    `key:"options" doc:"The option to select for each value."`
	Each        text           `key:"each" doc:"Repeats the step for each item of this list."`
	Optional    flag           `key:"optional" doc:"Skips the step when its control is not on the page."`
	Dialog      text           `key:"dialog" oneof:"accept dismiss" doc:"How to answer a dialog. Default dismiss."`
	Then        text           `key:"then" doc:"The route on which the step must end."`
	Sends       list[sendSpec] `key:"sends" doc:"The operations and unguarded writes that it causes."`
}

type sendSpec struct {
	position
	Operation text `key:"operation,required,short" doc:"An operation or an unguarded write."`
	Times     text `key:"times" doc:"How often: a number, or a list input for its length. Default 1."`
}

type receiptsSpec struct {
	position
	SecretEnv text `key:"secret_env,required" doc:"The environment variable that holds the Standard Webhooks secret."`
}
