package limits

// KeptGrants is how many read grants a Go client remembers. Past it, a read only costs a new decision.
const KeptGrants = 1024

// OwnCallSkew is how far, in seconds, the time on a company check may be from the middleware's own,
// as Standard Webhooks advises.
const OwnCallSkew = 300
