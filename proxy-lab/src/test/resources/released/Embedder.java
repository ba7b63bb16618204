import dev.pghush.core.count.Books;
import dev.pghush.core.count.Measure;
import dev.pghush.core.transport.Address;
import dev.pghush.core.transport.ProxyServer;
import dev.pghush.core.transport.ProxySettings;
import dev.pghush.core.transport.Transport;
import dev.pghush.rules.Mode;
import dev.pghush.rules.Rule;
import dev.pghush.rules.RuleEngine;
import dev.pghush.rules.RuleSet;
import dev.pghush.rules.attribution.Attribution;
import dev.pghush.rules.attribution.Offender;
import dev.pghush.rules.attribution.Tail;
import dev.pghush.rules.limit.Action;
import dev.pghush.rules.limit.Scope;
import dev.pghush.rules.match.Match;
import dev.pghush.rules.match.MatchKey;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.SQLWarning;
import java.sql.Statement;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;

/** A program for 0.1.0. Its argument is PostgreSQL's port, and Embedder.txt has what it printed there. */
public class Embedder {
    public static void main(String[] args) throws Exception {
        Match rows = new Match(new TreeMap<>(Map.of(MatchKey.MESSAGE, List.of(MatchKey.MESSAGE.term("^row")))));
        Action first = new Action.First(2, Scope.STATEMENT);
        Rule rule = new Rule("rows", rows, first, Mode.ENFORCE, false, false, Set.of(), Rule.WHOLE, 0, false, true);
        Books books = new Books();
        Attribution attribution = new Attribution(List.of(), books, 200);
        Tail tail = new Tail();
        RuleSet rules = new RuleSet(List.of(rule), List.of(), Mode.ENFORCE, true, Duration.ZERO);
        RuleEngine engine = new RuleEngine(rules, 1000, books, List.of(attribution, tail));
        ProxySettings settings = new ProxySettings(
                new Address.Tcp("127.0.0.1", 0), () -> null, peer -> false, client -> true,
                new Address.Tcp("127.0.0.1", Integer.parseInt(args[0])), () -> null,
                Duration.ofSeconds(5), Duration.ofSeconds(60), 100, 1000, 65536, 200, Transport.best(), 1);
        try (ProxyServer proxy = new ProxyServer(settings, engine, books, nanos -> {});
                Tail.Subscription lines = tail.subscribe(null)) {
            try (Connection db = DriverManager.getConnection("jdbc:postgresql://" + proxy.address() + "/postgres?user=postgres");
                    Statement sql = db.createStatement()) {
                sql.execute("do $$ begin for i in 1..50 loop raise notice 'row %', i; end loop; raise notice 'done'; end $$");
                for (SQLWarning notice = sql.getWarnings(); notice != null; notice = notice.getNextWarning()) {
                    System.out.println(notice.getMessage());
                }
                System.out.println(proxy.sessions() + " session, of " + proxy.identities().get(0).user());
            }
            System.out.println(proxy.drain(Duration.ofSeconds(10)) + " cut");
            System.out.println(books.total(Measure.SUPPRESSED).events() + " suppressed, from " + lines.take().get(0).message());
            Offender largest = attribution.offenders(System.nanoTime()).get(0);
            System.out.println(largest.origin().function() + ":" + largest.origin().line());
        }
    }
}
