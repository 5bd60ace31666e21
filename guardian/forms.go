package guardian

// FormToken is the csrf value of a form about one thing, shown to one subject of this site.
func (s *Site) FormToken(subject, about string) string {
	return s.g.keys.Fingerprint("form", s.origin, subject, about)
}
