package match

import (
	"slices"
	"strings"
)

// A Need is a mark without which a request cannot be taken for an entry.
type Need struct {
	Mark
	// orAbsent means that only another value in the field rules the entry out.
	orAbsent bool
}

// NeedsOf makes a need of each mark, for an entry that takes them all.
func NeedsOf(marks []Mark) (needs []Need) {
	for _, m := range marks {
		needs = append(needs, Need{Mark: m})
	}
	return needs
}

// Needs lists the marks by which Resembles rules the pattern out.
func (p *Pattern) Needs() (needs []Need) {
	for _, m := range p.marks {
		if need, ok := p.need(m); ok {
			needs = append(needs, need)
		}
	}
	return needs
}

func (p *Pattern) need(m Mark) (Need, bool) {
	return Need{m, !m.firm && !isRead(p.Method)}, m.firm || m.telling
}

// A shelf holds the entries of one path. A script or an RPC endpoint may have hundreds, which
// its sieves tell apart by a field.
type shelf[T comparable] struct {
	literals []string // of the path
	entries  []T
	unsieved []int // positions in entries, as in a sieve
	sieves   []*sieve
}

// A sieve lists the entries that a request could mean, by what it has in one field.
type sieve struct {
	name            string
	byValue         map[string][]int
	present, absent []int
}

// sift puts each entry in the sieve of the need that the fewest others share.
func (s *shelf[T]) sift(needsOf func(T) []Need) {
	key := func(n Need) string { return n.name + "=" + strings.Join(n.values, ",") }
	sharing := map[string]int{}
	for _, entry := range s.entries {
		for _, need := range needsOf(entry) {
			sharing[key(need)]++
		}
	}
	byName := map[string]*sieve{}
	for i, entry := range s.entries {
		needs := needsOf(entry)
		if len(needs) == 0 {
			s.unsieved = append(s.unsieved, i)
			continue
		}
		need := slices.MinFunc(needs, func(a, b Need) int { return sharing[key(a)] - sharing[key(b)] })
		if byName[need.name] == nil {
			byName[need.name] = &sieve{name: need.name, byValue: map[string][]int{}}
			s.sieves = append(s.sieves, byName[need.name])
		}
		byName[need.name].add(i, need)
	}
}

func (s *sieve) add(position int, need Need) {
	for _, value := range need.values {
		s.byValue[value] = append(s.byValue[value], position)
	}
	if len(need.values) == 0 {
		s.present = append(s.present, position)
	}
	if need.orAbsent {
		s.absent = append(s.absent, position)
	}
}

// each yields, in the order of their adding, the entries that the request's fields do not rule out.
func (s *shelf[T]) each(r *Reading, yield func(T) bool) bool {
	if len(s.sieves) == 0 || r.headOnly || r.looseFields().unreadable {
		return !slices.ContainsFunc(s.entries, func(entry T) bool { return !yield(entry) })
	}
	var room [8]int
	positions := append(room[:0], s.unsieved...)
	for _, sieve := range s.sieves {
		values := r.looseValues(sieve.name)
		if len(values) == 0 {
			positions = append(positions, sieve.absent...)
			continue
		}
		positions = append(positions, sieve.present...)
		taken := map[string]bool{} // A field may repeat thousands of times.
		for _, value := range values {
			for _, reading := range [...]string{value, withoutStrayZeros(value)} {
				if found := sieve.byValue[reading]; len(found) > 0 && !taken[reading] {
					positions, taken[reading] = append(positions, found...), true
				}
			}
		}
	}
	slices.Sort(positions)
	return !slices.ContainsFunc(slices.Compact(positions), func(i int) bool { return !yield(s.entries[i]) })
}
