package setup

import "covey/internal/harness"

// IsOpenOffer reports whether an edit waits for the user's word: it is an offer, and has not been made.
func IsOpenOffer(e harness.Edit) bool {
	content, _ := read(e.Path) // planning says what is wrong with the file
	return isOpenOffer(e, content)
}

func isOpenOffer(e harness.Edit, content []byte) bool {
	if e.Offer == "" {
		return false
	}
	removed, err := e.Remove(content)
	return err != nil || sameFile(removed, content)
}

// Accepted returns an offer as an edit that is to be made.
func Accepted(offer harness.Edit) harness.Edit {
	offer.Offer = ""
	return offer
}

// Withdrawn returns an offer as an edit that is to be undone.
func Withdrawn(offer harness.Edit) harness.Edit {
	offer.Install = offer.Remove
	return offer
}

// inForce returns the edits, less the offers that a file's content has not taken up.
func (f fileEdits) inForce(content []byte) (edits fileEdits) {
	for _, e := range f {
		if !isOpenOffer(e, content) {
			edits = append(edits, e)
		}
	}
	return edits
}
