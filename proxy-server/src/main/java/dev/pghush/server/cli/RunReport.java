package dev.pghush.server.cli;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.pghush.server.config.SavedFile;
import dev.pghush.server.report.Breakdown;
import dev.pghush.server.report.Json;
import dev.pghush.server.report.Offenders;
import dev.pghush.server.report.Report;
import dev.pghush.server.report.StatementSearch;
import dev.pghush.server.report.Statements;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.Locale;

/**
 * What {@code exec} reports of a run.
 *
 * @param traffic whether it has the statements, beside the sites of notices
 * @param status the command's own
 * @param objections the gate's reasons to fail
 */
record RunReport(Breakdown seen, boolean traffic, int status, List<String> objections) {
    private static final int ROWS = 10;
    private static final int PAGE_ROWS = 50;

    /** Saves it in the format that the file's name asks for. */
    void save(Path file) throws IOException {
        String name = file.toString().toLowerCase(Locale.ROOT);
        String text = name.endsWith(".html")
                ? document(PAGE_ROWS).html("pghush: the database's traffic")
                : name.endsWith(".md") ? document(ROWS).markdown() : json() + "\n";
        SavedFile.save(file, text.getBytes(UTF_8));
    }

    private String json() {
        Offenders offenders = Offenders.of(seen.notices());
        return traffic
                ? Json.text(offenders, Statements.of(seen, StatementSearch.largest(Integer.MAX_VALUE)))
                : Json.text(offenders);
    }

    private Document document(int rows) {
        Document document = new Document()
                .heading(
                        status != 0
                                ? "The command failed with status " + status + ", so nothing was checked"
                                : objections.isEmpty() ? "The gate passed" : "The gate failed");
        objections.forEach(document::paragraph);
        if (traffic) {
            document.heading("Where the bytes go").add(TrafficDocument.ofRun(seen, rows));
        }
        Report notices = seen.notices();
        if (!notices.sites().isEmpty()) {
            document.heading("Notices").table(TopTable.of(notices, rows));
            TopTable.footnotes(notices).lines().forEach(document::paragraph);
        }
        return document;
    }
}
