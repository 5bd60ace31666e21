package decide

import (
	"slices"
	"time"

	"github.com/shopspring/decimal"

	"halfspan/workflows/limits"
)

// A Tally is what was spent within a rolling window. It keeps sums by the time at which they are
// forgotten, so its size does not grow with the number of charges.
type Tally struct {
	Buckets []Bucket `json:"buckets,omitempty"`
}

// A Bucket is an amount that counts until a time.
type Bucket struct {
	Until  time.Time       `json:"until"`
	Amount decimal.Decimal `json:"amount"`
}

// Spent is the sum that still counts.
func (t *Tally) Spent(now time.Time) decimal.Decimal {
	var sum decimal.Decimal
	for _, b := range t.Buckets {
		if b.Until.After(now) {
			sum = sum.Add(b.Amount)
		}
	}
	return sum
}

// Fits reports whether amount can be spent without passing most.
func (t *Tally) Fits(now time.Time, amount, most decimal.Decimal) bool {
	return !amount.IsNegative() && t.Spent(now).Add(amount).LessThanOrEqual(most)
}

// Charge counts amount for at least the window, and returns what Refund takes.
func (t *Tally) Charge(now time.Time, window time.Duration, amount decimal.Decimal) Bucket {
	grain := window / limits.BudgetBuckets
	charge := Bucket{now.Add(window).Truncate(grain).Add(grain), amount}
	t.Buckets = slices.DeleteFunc(t.Buckets, func(b Bucket) bool { return !b.Until.After(now) })
	if i := t.index(charge); i >= 0 {
		t.Buckets[i].Amount = t.Buckets[i].Amount.Add(amount)
	} else {
		t.Buckets = append(t.Buckets, charge)
	}
	return charge
}

// Refund takes a charge back, if it still counts.
func (t *Tally) Refund(charge Bucket) {
	if i := t.index(charge); i >= 0 {
		t.Buckets[i].Amount = t.Buckets[i].Amount.Sub(charge.Amount)
	}
}

// KeepUntil is when the tally no longer holds anything.
func (t *Tally) KeepUntil() (last time.Time) {
	for _, b := range t.Buckets {
		if b.Until.After(last) {
			last = b.Until
		}
	}
	return last
}

func (t *Tally) index(charge Bucket) int {
	return slices.IndexFunc(t.Buckets, func(b Bucket) bool { return b.Until.Equal(charge.Until) })
}

// A Charge is a Bucket in the tally with the given key.
type Charge struct {
	Key string `json:"key"`
	Bucket
}
