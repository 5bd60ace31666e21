package limits

import "time"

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
