package match

// Neighbours are the requests listed at one path, by the names of their consts.
type Neighbours map[string]*sameName

// sameName holds marks by their keys.
type sameName struct {
	seen       map[string]bool
	notTelling map[string][]*Mark
}

// Add notes which consts set a request apart from those added before, in it and in them.
func (n Neighbours) Add(p *Pattern) {
	for i, mark := range p.marks {
		if n[mark.name] == nil {
			n[mark.name] = &sameName{map[string]bool{}, map[string][]*Mark{}}
		}
		earlier, key := n[mark.name], mark.Key()
		p.marks[i].telling = len(earlier.seen) > 1 || (len(earlier.seen) == 1 && !earlier.seen[key])
		for otherKey, others := range earlier.notTelling {
			if otherKey != key {
				for _, other := range others {
					other.telling = true
				}
				delete(earlier.notTelling, otherKey)
			}
		}
	}
	// Two consts of one request do not tell it from another, so they are added last.
	for i, mark := range p.marks {
		same, key := n[mark.name], mark.Key()
		if same.seen[key] = true; !mark.telling {
			same.notTelling[key] = append(same.notTelling[key], &p.marks[i])
		}
	}
}
