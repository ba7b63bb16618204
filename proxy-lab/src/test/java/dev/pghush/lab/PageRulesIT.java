package dev.pghush.lab;

import static org.assertj.core.api.Assertions.assertThat;

import com.typesafe.config.ConfigFactory;
import com.typesafe.config.ConfigParseOptions;
import com.typesafe.config.ConfigSyntax;
import dev.pghush.lab.os.Machine;
import dev.pghush.lab.wire.Wire;
import dev.pghush.server.config.ConfigSource;
import dev.pghush.server.report.InForce;
import dev.pghush.server.run.Pghush;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.regex.Matcher;
import org.junit.jupiter.api.Test;

/** Copying a rule from the page, and pasting it as the page says. */
class PageRulesIT extends PageRig {
    private static final String BOTH = "select flood(1), say('notice', " + AttributionIT.HOSTILE + ")";

    @Test
    void twoRulesArePastedBeforeTheFileIsSavedAndJsonStaysJson() throws Exception {
        String json = """
                {"pghush": {"listen": {"address": 0}, "admin": {"address": 0}, "upstream": {"address": %d}}}""";
        for (String start : List.of(json, "pghush { listen.address = 0, admin.address = 0, upstream.address = %d }")) {
            Path file =
                    scratch.write(start.equals(json) ? "pghush.json" : "pghush.conf", start.formatted(POSTGRES.port()));
            Hush proxy = new Hush(own(new Pghush(new ConfigSource(file, Map.of(), Map.of()))), file, POSTGRES.port());
            Wire client = login(proxy.port());
            assertThat(heard(client, BOTH)).hasSize(2);
            List<String> defaults = ruleNames(proxy, "default");

            String first = copyRule(proxy, "flood:4", "right after the [ that opens the rules");
            String list = copyList("right after the { that opens its pghush block", "only once");
            String second = copyRule(proxy, "say:7", "right after the [ that opens the rules");
            String text = pasted(Files.readString(file), "pghush\"?:? \\{", list);
            save(proxy, pasted(pasted(text, "\\[", first), "\\[", second));

            List<String> names = ruleNames(proxy, "default");
            assertThat(names.subList(2, names.size())).isEqualTo(defaults).contains("flood-guard");
            assertThat(heard(client, BOTH)).isEmpty();
            awaitText("dialog", "The rules have it already, as " + names.get(0));
            if (start.equals(json)) {
                assertThat(ConfigFactory.parseFile(
                                        file.toFile(),
                                        ConfigParseOptions.defaults().setSyntax(ConfigSyntax.JSON))
                                .getList("pghush.rules"))
                        .hasSameSizeAs(names);
            }
        }
    }

    @Test
    void aProxyWithoutAFileIsGivenOne() throws Exception {
        Map<String, String> flags =
                Map.of("listen.address", "0", "admin.address", "0", "upstream.address", "" + POSTGRES.port());
        Path file = scratch.write("pghush.conf", "");
        Hush bare = new Hush(own(new Pghush(new ConfigSource(null, Map.of(), flags))), file, POSTGRES.port());
        login(bare.port()).query(BOTH);

        String rule = copyRule(bare, "flood:4", "start the proxy again with --config pghush.conf");
        Files.writeString(file, pasted(copyList("save this as pghush.conf"), "\\[", rule));
        Hush again = new Hush(own(new Pghush(new ConfigSource(file, Map.of(), flags))), file, POSTGRES.port());
        assertThat(heard(login(again.port()), BOTH)).hasSize(1).doesNotContain(row(1));
        assertThat(ruleNames(again, "default")).containsAll(ruleNames(bare, "default"));
    }

    @Test
    void aRouteWithRulesOfItsOwnGetsTheRuleThere() throws Exception {
        int port = Machine.freePort();
        Hush proxy = proxy("""
                routes = [
                  { name = plain }
                  { name = own, listen.address = %d, rules = [{ name = kept, action = pass }] }]""".formatted(port));
        login(port).query("select flood(300)");
        List<String> defaults = ruleNames(proxy, "plain");

        String rule = copyRule(proxy, "flood:4", "of the route own, at " + proxy.file() + ":7,");
        save(proxy, pasted(Files.readString(proxy.file()), "rules = \\[", rule));
        assertThat(ruleNames(proxy, "own")).hasSize(2).endsWith("kept");
        assertThat(ruleNames(proxy, "plain")).isEqualTo(defaults);
    }

    @Test
    void aRowsRuleSaysThatItCutsForEveryoneAndOffersOneForThatRowAlone() throws Exception {
        Hush proxy = proxy("rules = []");
        Wire nameless = login(proxy.port(), "application_name", "");
        Wire billing = login(proxy.port(), "application_name", "bill\"ing, ${x}");
        Wire wild = login(proxy.port(), "application_name", "b*");
        nameless.query("select flood(3)");
        billing.query("select flood(2)");
        wild.query("select flood(1)");

        copyRule(proxy, "b*", "for all users and applications. It has 3 rows", "takes * and ? in a name for wildcards");
        for (String row : List.of("bill", "flood:4")) {
            copyRule(proxy, row, "for all users and applications");
            find("#narrow").click();
            awaitText("dialog", "only for these sessions", "Copied.");
            save(proxy, pasted(Files.readString(proxy.file()), "rules = \\[", brand.clipboard(browser)));
            assertThat(heard(billing, "select flood(1)")).isEmpty();
            assertThat(heard(nameless, "select flood(1)")).hasSize(row.equals("bill") ? 1 : 0);
            assertThat(heard(wild, "select flood(1)")).hasSize(1);
        }
    }

    /** The rule of the first row that a search finds. */
    private String copyRule(Hush proxy, String search, String... instruction) {
        open(proxy, "?q=" + search);
        find(".copy").click();
        awaitText("dialog .answer", "Copied.");
        awaitText("dialog", instruction);
        return brand.clipboard(browser);
    }

    private String copyList(String... instruction) {
        awaitText("#list-0 .where", instruction);
        find("#list-0 button").click();
        awaitText("#list-0 .answer", "Copied.");
        return brand.clipboard(browser);
    }

    /** The notices of a statement, without the proxy's summary. */
    private static List<String> heard(Wire client, String sql) throws IOException {
        return notices(client.query(sql)).stream()
                .filter(message -> !message.startsWith("pghush: "))
                .toList();
    }

    private static String pasted(String file, String after, String text) {
        return file.replaceFirst(after, "$0" + Matcher.quoteReplacement(text));
    }

    private static void save(Hush proxy, String text) throws IOException {
        Files.writeString(proxy.file(), text);
        proxy.program().reload();
        assertThat(inForce(proxy).reloadProblems()).isEmpty();
    }

    private static List<String> ruleNames(Hush proxy, String route) throws IOException {
        return inForce(proxy).routes().stream()
                .filter(each -> each.name().equals(route))
                .flatMap(each -> each.rules().stream())
                .map(InForce.Rule::name)
                .toList();
    }
}
