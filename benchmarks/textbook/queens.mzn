include "all_different.mzn";

int: n;
array[1..n] of var 1..n: x;

constraint all_different(x);
constraint all_different([x[i] + i | i in 1..n]);
constraint all_different([x[i] - i | i in 1..n]);

solve satisfy;
