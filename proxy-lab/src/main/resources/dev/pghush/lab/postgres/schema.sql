create extension dblink;

-- 600 of these notices weigh about 100 kB.
create function flood(n int) returns int language plpgsql as $$
begin
  for i in 1..n loop
    raise notice 'processing row % of the nightly batch', i;
  end loop;
  return n;
end $$;

create function say(level text, message text, times int default 1) returns int language plpgsql as $$
begin
  for i in 1..times loop
    case level
      when 'warning' then raise warning '%', message using detail = 'some detail', hint = 'a hint';
      when 'info' then raise info '%', message;
      else raise notice '%', message;
    end case;
  end loop;
  return times;
end $$;

create function flood_then_fail(n int) returns void language plpgsql as $$
begin
  perform flood(n);
  raise exception 'row % is broken', n;
end $$;

-- Each row brings one notice as it is written and another at commit.
create table chatty (id int, pad text);
create function report_row() returns trigger language plpgsql as $$
begin
  raise notice '% saw row % %', tg_name, new.id, coalesce(new.pad, '');
  return new;
end $$;
create trigger at_once before insert on chatty for each row execute function report_row();
create constraint trigger at_commit after insert on chatty initially deferred for each row execute function report_row();
grant all on chatty to public;
