include "disjunctive.mzn";

int: jobs;
int: steps;
int: horizon;
array[1..jobs, 1..steps] of int: machine;
array[1..jobs, 1..steps] of int: duration;
array[1..jobs, 1..steps] of var 0..horizon: x;

constraint forall(j in 1..jobs, k in 1..steps - 1)(x[j, k] + duration[j, k] <= x[j, k + 1]);
constraint forall(m in 0..steps - 1)(
  disjunctive(
    [x[j, k] | j in 1..jobs, k in 1..steps where machine[j, k] = m],
    [duration[j, k] | j in 1..jobs, k in 1..steps where machine[j, k] = m]
  )
);

solve minimize max(j in 1..jobs)(x[j, steps] + duration[j, steps]);
