package dev.pghush.server.config;

import dev.pghush.rules.RuleSet;
import java.util.List;
import java.util.Map;

/**
 * Everything that is configured. docs/configuration.md says what each part means.
 *
 * @param taken the value of each setting of the top level, by its path
 */
public record Settings(StartupSettings startup, LiveSettings live, List<RuleTest> tests, Map<String, String> taken) {
    /** The rules of the top level, which a route has unless it has its own. */
    public RuleSet rules() {
        return live.rules();
    }
}
