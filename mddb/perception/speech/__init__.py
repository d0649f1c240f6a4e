"""From sound to utterances, in the order voice, passages, utterances, speakers."""
