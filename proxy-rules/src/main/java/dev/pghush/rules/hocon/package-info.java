/** Rules from text, for a program that embeds the proxy. */
@NullMarked
package dev.pghush.rules.hocon;

import org.jspecify.annotations.NullMarked;
