package dev.pghush.server.cli;

import dev.pghush.server.run.Pghush;
import picocli.CommandLine;
import picocli.CommandLine.Command;

/** The program's name, and the options that every command inherits. */
@Command(
        name = "pghush",
        description = "A PostgreSQL proxy that shows where the bytes go, and cuts floods of notices.",
        mixinStandardHelpOptions = true,
        scope = CommandLine.ScopeType.INHERIT,
        versionProvider = RootCommand.Version.class,
        synopsisSubcommandLabel = "COMMAND")
class RootCommand {
    static final class Version implements CommandLine.IVersionProvider {
        @Override
        public String[] getVersion() {
            return new String[] {"pghush " + Pghush.version()};
        }
    }
}
