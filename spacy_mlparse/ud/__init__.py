"""Universal Dependencies: sentences, CoNLL-U, trees and scores, with no torch or spaCy."""
