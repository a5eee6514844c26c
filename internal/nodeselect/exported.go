package nodeselect

// Alternatives returns the ways in which a node can meet the selection, without the impossible ones.
func (s Selection) Alternatives() []Conditions { return s.alternatives() }
