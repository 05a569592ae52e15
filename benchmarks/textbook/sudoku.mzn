include "all_different.mzn";

int: n;
int: s;
array[1..n, 1..n] of int: clue;
array[1..n, 1..n] of var 1..n: x;

constraint forall(i, j in 1..n where clue[i, j] > 0)(x[i, j] = clue[i, j]);
constraint forall(i in 1..n)(all_different(x[i, ..]));
constraint forall(j in 1..n)(all_different(x[.., j]));
constraint forall(a, b in 0..s - 1)(all_different([x[a * s + i, b * s + j] | i, j in 1..s]));

solve satisfy;
