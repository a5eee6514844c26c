package impact

import (
	"cmp"
	"maps"
	"slices"

	"github.com/tolerate-fn/tolerate/internal/placement"
)

// Shift is a difference in the nodes that a pod fits.
type Shift struct {
	Gained, Lost, Kept []*placement.Site
	// Shortened holds the kept and gained sites on which it can now stay only for a time, or a shorter
	// one, of which Seconds is the least. Lengthened holds the kept ones on which it can stay longer.
	Shortened, Lengthened []*placement.Site
	Seconds               int64
	// Reasons says what keeps it off the lost sites, or off all if it had none, the commonest first.
	Reasons []string

	outcome   Outcome
	uncertain bool
	// newlyAssumed is set if a node that it was sure of now takes it only by an assumption.
	newlyAssumed bool
	// homeless is set if it certainly has no node afterwards, whether or not it had one.
	homeless bool
}

// shifts compares each pair of fits once, since many workloads have the same.
type shifts struct {
	before, after *placement.Placer
	sites         []*placement.Site
	known         map[[2]*placement.Fit]*Shift
	// was and is hold a standing for each site.
	was, is []placement.Standing
}

func newShifts(before, after *placement.Cluster) *shifts {
	s := &shifts{before: before.Placer(), after: after.Placer(), sites: after.Sites, known: map[[2]*placement.Fit]*Shift{}}
	s.was, s.is = make([]placement.Standing, len(s.sites)), make([]placement.Standing, len(s.sites))
	return s
}

// between takes nil for the pod of a workload that is new, or gone.
func (s *shifts) between(before, after *placement.Pod) *Shift {
	var fits [2]*placement.Fit
	if before != nil {
		fits[0] = s.before.Place(before)
	}
	if after != nil {
		fits[1] = s.after.Place(after)
	}
	if s.known[fits] == nil {
		fill(s.was, fits[0])
		fill(s.is, fits[1])
		s.known[fits] = s.compare(before == nil)
	}
	return s.known[fits]
}

func fill(standings []placement.Standing, fit *placement.Fit) {
	if fit == nil {
		for i := range standings {
			standings[i] = placement.Standing{Obstacle: placement.Demand}
		}
		return
	}
	for site, standing := range fit.Standings {
		standings[site.Index] = standing
	}
}

func (s *shifts) compare(isNew bool) *Shift {
	shift, reasons := &Shift{}, map[string]int{}
	// mayFit is set if a node that it does not fit could take it after all.
	mayFit, shortensKept := false, false
	for i, site := range s.sites {
		was, is := s.was[i], s.is[i]
		// A node may lack a resource only until its device plugin starts, but one that never took the pod is no way out.
		mayFit = mayFit || is.Uncertain || (isNew || was.Fits()) && is.Obstacle == placement.Resource
		switch {
		case was.Fits() && is.Fits():
			shift.Kept, shift.newlyAssumed = append(shift.Kept, site), shift.newlyAssumed || is.Assumed && !was.Assumed
		case is.Fits():
			shift.Gained = append(shift.Gained, site)
		case was.Fits():
			shift.Lost = append(shift.Lost, site)
		}
		if !is.Fits() && (was.Fits() || isNew) {
			reasons[is.Reason]++
		}
		switch {
		case is.Fits() && leavesSooner(is, was):
			if shift.Shortened == nil || is.Seconds < shift.Seconds {
				shift.Seconds = is.Seconds
			}
			shift.Shortened, shortensKept = append(shift.Shortened, site), shortensKept || was.Fits()
		case is.Fits() && leavesSooner(was, is):
			shift.Lengthened = append(shift.Lengthened, site)
		}
		shift.uncertain = shift.uncertain || was.Fits() != is.Fits() && (was.Uncertain || is.Uncertain)
	}
	shift.Reasons = slices.SortedFunc(maps.Keys(reasons), func(a, b string) int { return cmp.Or(reasons[b]-reasons[a], cmp.Compare(a, b)) })
	shift.homeless = shift.Kept == nil && shift.Gained == nil && !mayFit
	nowhere := shift.Kept == nil && shift.Gained == nil && (isNew || shift.Lost != nil)
	shift.uncertain = shift.uncertain || nowhere && mayFit
	switch {
	case nowhere && !mayFit:
		shift.outcome = Stranded
	case shift.Lost != nil || shortensKept:
		shift.outcome = Narrowed
	case shift.Gained != nil || shift.Lengthened != nil:
		shift.outcome = Widened
	default:
		shift.outcome = Unchanged
	}
	return shift
}

func (s *Shift) isWorseThan(other *Shift) bool {
	return s.outcome < other.outcome || s.outcome == other.outcome && s.homeless && !other.homeless
}

func leavesSooner(one, other placement.Standing) bool {
	return one.Timed && (!other.Timed || one.Seconds < other.Seconds)
}

// hasRoomFor reports whether so many pods could each have a node of their own.
func (s *Shift) hasRoomFor(pods int) bool {
	sites := slices.Concat(s.Kept, s.Gained)
	return len(sites) >= pods || slices.ContainsFunc(sites, func(site *placement.Site) bool { return site.Space != nil })
}
