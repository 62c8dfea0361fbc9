// Texts that show what the time view does.

export const EXAMPLES = {
  "An email across zones": `Hi Mara,

The design review is tomorrow at 3pm ET.
The Tokyo team will meet next Thursday at 11am JST.
My flight leaves next Friday at 9 am, takes two hours and lands at 3 pm.
Our stand-up is every weekday at 9:30 am.
I sent the draft 3 days ago, and I will need your comments in 5 business days.
`,
  "A clinical note": `Admitted on 10 February 2024 with chest pain. Three weeks prior to admission he had a cold.
Surgery took place on 12 February 2024. Two days later he walked unaided.
Take the tablets twice a day for 10 days. Follow-up is on February 30.
`,
  "A blank to fill": "The shop closes at 6, so let's meet there at ___.",
};
