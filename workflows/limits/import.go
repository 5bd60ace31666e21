package limits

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
