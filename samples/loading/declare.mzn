enum CRATE;
enum TRUCK;
array[CRATE] of int: mass;
array[CRATE] of bool: chilled;
array[TRUCK] of int: payload;
array[TRUCK] of bool: fridge;

array[CRATE] of var TRUCK: truck;
