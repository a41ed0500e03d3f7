-- SPDX-License-Identifier: GPL-2.0
-- Loads @rows orders, indexes them, and asks the usual questions.
CREATE TABLE customers(id INTEGER PRIMARY KEY, name TEXT, region INTEGER);
CREATE TABLE orders(id INTEGER PRIMARY KEY, customer INTEGER, cents INTEGER,
	note TEXT);

WITH RECURSIVE series(id) AS (
	SELECT 0 UNION ALL SELECT id + 1 FROM series WHERE id < @rows / 10)
INSERT INTO customers
SELECT id, printf('customer %x', id * 2654435761 % 16777216), id * 7 % 50
FROM series;

WITH RECURSIVE series(id, state) AS (
	SELECT 1, 12345 UNION ALL
	SELECT id + 1, state * 16807 % 2147483647 FROM series WHERE id < @rows)
INSERT INTO orders
SELECT id, state % (@rows / 10 + 1), state / 7 % 100000,
	printf('item %d of lot %x', state % 977, state)
FROM series;

CREATE INDEX orders_by_customer ON orders(customer);

SELECT region, count(*), sum(cents)
FROM orders JOIN customers ON customers.id = customer GROUP BY region;

SELECT name, (SELECT max(cents) FROM orders WHERE customer = customers.id) AS top
FROM customers ORDER BY top DESC, name LIMIT 10;

SELECT count(*) FROM orders WHERE note LIKE '%7 of lot 1%';
