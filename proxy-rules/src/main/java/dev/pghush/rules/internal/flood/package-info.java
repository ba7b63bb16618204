/** Finds floods: which session has one from which site, when it began, and when it ended. This is no API. */
@NullMarked
package dev.pghush.rules.internal.flood;

import org.jspecify.annotations.NullMarked;
