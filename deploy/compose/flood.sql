create or replace function import_orders(n int) returns int language plpgsql as $$
begin
  for i in 1..n loop
    raise notice 'imported order % of %', i, n;
  end loop;
  return n;
end $$;

select import_orders(5000 + (random() * 20000)::int), md5(i::text) from generate_series(1, 2) i \watch 1
