package limits

import "time"

// The site file.
const (
	// SiteFile holds thousands of workflows, at about 2 KB each.
	SiteFile = 8 << 20
	// SiteFileValues counts YAML values with aliases expanded, so that aliases cannot multiply a small file.
	SiteFileValues = 1_000_000
	// SiteFileDepth leaves room for rules that describe JSON nested as deeply as JSONDepth.
	SiteFileDepth = 2*JSONDepth + 8
	// SiteFileErrors is more than anyone mends in one pass.
	SiteFileErrors = 100
	// ListedNames is as many names as one message can list and still be read.
	ListedNames = 12
	// Name bounds the names that a site file gives, which appear in records and messages.
	Name = 64
	// RuleLength is many times the longest condition that a person can check by eye.
	RuleLength = 4_096
	// RuleCost stops a condition that loops over long lists, at some tens of milliseconds.
	RuleCost = 200_000
	// PlanSteps bounds a task with its repeats unrolled. Each step costs a commit.
	PlanSteps = 2_000
	// BudgetDays covers a yearly budget. Spending is kept for as long as its budget looks back.
	BudgetDays = 366
	// Sends bounds how often one step may send one operation.
	Sends = 1_000
)

// Inputs.
const (
	// Line is the characters of a one-line string whose input sets no max_length.
	Line = 1_000
	// Text is the characters of a multiline string whose input sets no max_length: a long wiki page.
	Text = 100_000
	// Items is the length of a list whose input sets no max.
	Items = 100
	// FileSize is the bytes of a file whose input sets no max. With its form it fits in Body.
	FileSize = 20 << 20
	// FileName is the most bytes that common file systems allow.
	FileName = 255
	// Digits bounds the text of a number, far above any amount or identifier.
	Digits = 60
	// Scale covers currencies with 18 decimal places.
	Scale = 18
)

// Requests and responses.
const (
	// Decodings is how often a path or a name is unescaped in search of a disguise. Each proxy
	// or framework in front of an application may decode once.
	Decodings = 5
	// LooseText is the bytes of a name or a value that are compared loosely, far more than any command has.
	LooseText = 256
	// PathSuffixes is how many endings of a segment a framework may ignore, as in .tar.gz.
	PathSuffixes = 2
	// ReceiptValue bounds what a success rule captures: a reference, never a document.
	ReceiptValue = 256
)

// Recording.
const (
	// RecordEvents is hours of work by hand; a task takes some dozens.
	RecordEvents = 20_000
	// RecordBytes bounds the bodies that a recording keeps in memory, at several of the largest uploads.
	RecordBytes = 256 << 20
	// RecordAnswer is the largest JSON answer that is searched for tokens and receipts.
	RecordAnswer = 1 << 20
	// RecordCause is how long after an action, or an answer that it led to, a write still counts as its effect.
	RecordCause = 3 * time.Second
	// RecordOptions is the longest list of options that is written out as an enum.
	RecordOptions = 50
	// RecordName keeps drafted names short enough to read, with room for a number within Name.
	RecordName = 40
	// RecordToken is the length from which a cookie's value or random-looking text is taken for a credential.
	RecordToken = 16
	// RecordOpaque is the least size given to an opaque field, since tokens differ in length.
	RecordOpaque = 128
)

// Importing an API description.
const (
	// APIDescription is over twice the largest that well-known public APIs publish.
	APIDescription = 32 << 20
	// ImportedOperations is about what fits in a SiteFile.
	ImportedOperations = 5_000
	// ImportedDepth is how many levels of objects are drafted. Deeper ones are mostly other records.
	ImportedDepth = 5
	// ImportedFields bounds one request or answer, since schemas that share parts multiply.
	ImportedFields = 500
	// ImportedText is the characters of a description that are kept: a sentence or two for an agent.
	ImportedText = 200
)

// What halfspan doctor tolerates.
const (
	// DoctorCall bounds one check's calls, so that a silent address is reported while a person waits.
	DoctorCall = 10 * time.Second
	// ClockNotice is more than a synchronised clock strays.
	ClockNotice = 2 * time.Second
	// ClockFault is the life of a local permit, past which logs and signed calls mislead.
	ClockFault = 30 * time.Second
	// CertificateNotice is less than automatic renewal leaves, and enough to renew by hand.
	CertificateNotice = 14 * 24 * time.Hour
	// OldestPostgres is the oldest major version that Halfspan is tested on.
	OldestPostgres = 15
)
