// A small problem for each kind of result.

export const EXAMPLES = {
  "A question": `fof(ann_bob, axiom, parent(ann, bob)).
fof(bob_cy, axiom, parent(bob, cy)).
fof(bob_di, axiom, parent(bob, di)).
fof(grandparents, axiom, ![X, Y, Z]: ((parent(X, Y) & parent(Y, Z)) => grandparent(X, Z))).
fof(grandchildren_of_ann, question, ?[Child]: grandparent(ann, Child)).
`,
  "A false conjecture": `fof(humans_are_mortal, axiom, ![X]: (human(X) => mortal(X))).
fof(rex_is_mortal, axiom, mortal(rex)).
fof(socrates_is_human, axiom, human(socrates)).
fof(rex_is_human, conjecture, human(rex)).
`,
  "Higher order": `% Cantor's theorem: no function maps a set onto its power set.
thf(cantor, conjecture, ~ ?[F: $i > $i > $o]: ![P: $i > $o]: ?[X: $i]: ((F @ X) = P)).
`,
  "SMT-LIB": `(declare-const balance Int)
(declare-const amount Int)
(assert (! (>= balance 0) :named solvent))
(assert (! (<= amount balance) :named covered))
(assert (! (< amount 1000) :named daily_limit))
(assert (! (< (- balance amount) 0) :named overdrawn))
(check-sat)
`,
};
