package workload

// operatorFacts is what a custom resource's other fields say about a workload's pods.
type operatorFacts struct{}

func (f *Found) readOperator() operatorFacts { return operatorFacts{} }

// Effective is the scheduling that a workload's pods get.
type Effective struct {
	Scheduling
	// Unused is set if no pod gets it, and Unsure if something that cannot be seen may add to it.
	Unused, Unsure bool
}

// EffectiveOf takes all workloads of a run, read with ReadPod and in order, and the scheduling that the rules gave each.
func EffectiveOf(_ []*Workload, planned []Scheduling) []Effective {
	effective := make([]Effective, len(planned))
	for i := range planned {
		effective[i].Scheduling = planned[i]
	}
	return effective
}
