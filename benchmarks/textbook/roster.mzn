include "global_cardinality.mzn";

int: nurses;
int: days;
int: least;
int: most;
int: window;
int: busy;
array[1..3] of int: cover;
% 0 is off, 1 early, 2 late and 3 night.
array[1..nurses, 1..days] of var 0..3: x;

constraint forall(d in 1..days)(global_cardinality(x[.., d], [1, 2, 3], cover));
constraint forall(n in 1..nurses)(sum(d in 1..days)(x[n, d] != 0) in least..most);
constraint forall(n in 1..nurses, d in 1..days - window + 1)(
  sum(e in d..d + window - 1)(x[n, e] != 0) <= busy
);
constraint forall(n in 1..nurses, d in 1..days - 1)(x[n, d] = 3 -> x[n, d + 1] != 1);

solve satisfy;
