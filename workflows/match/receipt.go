package match

import "maps"

// WithReceipt returns the values with what a dispatch of the operation captured, for fields that
// must send it back. No input has a dot in its name, so the two cannot collide.
func (vs Values) WithReceipt(operation string, receipt map[string]string) Values {
	with := Values{}
	maps.Copy(with, vs)
	for name, text := range receipt {
		with[operation+"."+name] = Value{Text: text}
	}
	return with
}

// receipt checks a field that holds a value of the task's receipt. It is nil if it was left out.
func (w *walker) receipt(at place, rule *Rule, n *node) {
	if n != nil && !n.scalar() {
		w.refuse(Mismatch, at, "must be plain text")
		return
	}
	w.claim(at, "is not the "+rule.Receipt+" that this task received", func(t task) bool {
		want, received := t.values[rule.Receipt]
		if !received {
			return rule.Optional && (n == nil || n.text == "")
		}
		return n != nil && n.text == want.Text
	})
}
