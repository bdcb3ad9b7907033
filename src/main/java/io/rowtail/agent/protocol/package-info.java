/** What the agent and its client say to each other. docs/agent.md describes it for other clients. */
@NullMarked
package io.rowtail.agent.protocol;

import org.jspecify.annotations.NullMarked;
