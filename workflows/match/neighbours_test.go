package match

import (
	"math/rand/v2"
	"slices"
	"testing"
)

func TestAMarkTellsIfAnotherRequestHasAnotherValueInItsField(t *testing.T) {
	t.Parallel()
	random := rand.New(rand.NewPCG(1, 2))
	for range 2000 {
		neighbours, patterns := Neighbours{}, make([]*Pattern, 1+random.IntN(4))
		for i := range patterns {
			patterns[i] = &Pattern{}
			for range random.IntN(3) {
				values := [][]string{nil, {""}, {"save"}, {"SAVE"}, {"save", "move"}}[random.IntN(5)]
				patterns[i].marks = append(patterns[i].marks, NewMark([]string{"do", "to"}[random.IntN(2)], values...))
			}
			neighbours.Add(patterns[i])
		}
		for _, p := range patterns {
			for _, mark := range p.marks {
				differs := func(other Mark) bool { return other.name == mark.name && !other.Equal(mark) }
				if mark.telling != slices.ContainsFunc(patterns, func(q *Pattern) bool { return q != p && slices.ContainsFunc(q.marks, differs) }) {
					t.Fatalf("%+v is wrong among %d requests", mark, len(patterns))
				}
			}
		}
	}
}
