package dev.pghush.server.cli;

import static java.util.stream.Collectors.joining;

import dev.pghush.rules.internal.text.Printable;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Function;

/** A report in paragraphs and tables, for a terminal, a pull request or a browser. All its texts are shown as text. */
final class Document {
    private sealed interface Block {}

    private record Heading(String text) implements Block {}

    /** {@code sql} is a line of code under the text, or empty. */
    private record Paragraph(String text, String sql) implements Block {}

    private record Rows(Table table) implements Block {}

    private static final String STYLE = """
            :root { color-scheme: light dark }
            body { max-width: 1200px; margin: 24px auto; padding: 0 16px; font: 14px/1.5 system-ui, sans-serif; overflow-wrap: anywhere }
            code { font-size: 12.5px } small { display: block; opacity: .75 }
            table { width: 100%; border-collapse: collapse; font-variant-numeric: tabular-nums }
            th, td { padding: 6px 8px; border-bottom: 1px solid #8884; text-align: left; vertical-align: top }
            th { font-size: 12px } .r { text-align: right; white-space: nowrap } meter { display: block; width: 90px; margin-left: auto }
            """;

    private final List<Block> blocks = new ArrayList<>();

    Document heading(String text) {
        blocks.add(new Heading(text));
        return this;
    }

    Document paragraph(String text) {
        return paragraph(text, "");
    }

    Document paragraph(String text, String sql) {
        blocks.add(new Paragraph(Printable.of(text), Printable.of(sql)));
        return this;
    }

    /** The table's cells must be printable already. */
    Document table(Table table) {
        blocks.add(new Rows(table));
        return this;
    }

    Document add(Document more) {
        blocks.addAll(more.blocks);
        return this;
    }

    /** As plain text, with its paragraphs broken into lines of this width. */
    String text(int width) {
        return each(
                Heading::text,
                paragraph -> paragraph.text.replaceAll("(.{1,%d}|\\S+)(?: +|$)".formatted(width), "$1\n")
                        + (paragraph.sql.isEmpty() ? "" : "  " + paragraph.sql),
                Table::toString);
    }

    String markdown() {
        return each(
                heading -> "### " + heading.text,
                paragraph ->
                        markdown(paragraph.text) + (paragraph.sql.isEmpty() ? "" : "<br>" + codeSpan(paragraph.sql)),
                Document::markdown);
    }

    /** As one page that needs no other file and runs no script. */
    String html(String title) {
        return """
                <!doctype html>
                <html lang="en">
                <meta charset="utf-8">
                <meta name="viewport" content="width=device-width, initial-scale=1">
                <meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
                <title>%s</title>
                <style>%s</style>
                <h1>%1$s</h1>
                %s</html>
                """.formatted(
                title,
                STYLE,
                each(
                        heading -> "<h2>" + heading.text + "</h2>",
                        paragraph -> "<p>" + escaped(paragraph.text)
                                + (paragraph.sql.isEmpty() ? "" : "<br><code>" + escaped(paragraph.sql) + "</code>")
                                + "</p>",
                        Document::html));
    }

    private String each(
            Function<Heading, String> heading, Function<Paragraph, String> paragraph, Function<Table, String> table) {
        return blocks.stream()
                .map(block -> block instanceof Heading one
                        ? heading.apply(one)
                        : block instanceof Paragraph two ? paragraph.apply(two) : table.apply(((Rows) block).table))
                .map(String::stripTrailing)
                .collect(joining("\n\n", "", "\n"));
    }

    private static String markdown(Table table) {
        List<String> lines = new ArrayList<>();
        for (Table.Row row : table.rows) {
            boolean headings = lines.isEmpty();
            lines.add(table.cells(
                            row,
                            (cell, right) -> (right || headings ? markdown(cell) : codeSpan(cell)),
                            remark -> "<br>" + codeSpan(remark))
                    .map(cell -> cell.replace("|", "\\|"))
                    .collect(joining(" | ", "| ", " |")));
            if (headings) {
                lines.add(table.cells(row, (cell, right) -> right ? "--:" : "---", remark -> "")
                        .collect(joining(" | ", "| ", " |")));
            }
        }
        return String.join("\n", lines);
    }

    private static String html(Table table) {
        StringBuilder out = new StringBuilder("<table>\n");
        for (Table.Row row : table.rows) {
            String tag = row.equals(table.rows.get(0)) ? "th" : "td";
            out.append(table.cells(
                            row,
                            (cell, right) -> "<%s%s>%s%s"
                                    .formatted(
                                            tag,
                                            right ? " class=r" : "",
                                            escaped(cell),
                                            right && cell.endsWith("%")
                                                    ? "<meter max=100 value=" + cell.replace("%", "") + "></meter>"
                                                    : ""),
                            remark -> "<small>" + escaped(remark) + "</small>")
                    .collect(joining("", "<tr>", "\n")));
        }
        return out.append("</table>").toString();
    }

    /** The word joiner keeps a name behind an at sign from calling that person to the pull request. */
    private static String markdown(String text) {
        return text.replaceAll("[\\\\`*_\\[\\]<>&~#$!]", "\\\\$0").replace("@", "@&#8288;");
    }

    private static String codeSpan(String text) {
        String fence = "`";
        while (text.contains(fence)) {
            fence += "`";
        }
        return fence + " " + text + " " + fence;
    }

    private static String escaped(String text) {
        return text.replace("&", "&amp;").replace("<", "&lt;");
    }
}
