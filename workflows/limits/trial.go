package limits

// TrialFile bounds a file of labelled proposals, in bytes. It holds over ten thousand, each a model call.
const TrialFile = 8 << 20
