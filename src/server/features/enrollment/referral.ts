import type { Application, Enrolled } from "../../../contract/spanner_exchange.ts";
import type { Handler } from "../../platform/http/handler.ts";

/** Another bolt, which a hostname belongs to. */
export interface Referral {
  boltId: string;
  enrol(application: Application): Promise<Enrolled>;
}

/** What enrolment needs of a spanner. */
export interface Referrals {
  /** Whether there is any other bolt. */
  possible(): boolean;
  /** Gives nothing for a hostname that enrols here. */
  find(hostname: string): Promise<Referral | undefined>;
  /** The route by which other bolts send hosts on to this one. */
  serve(enrol: (application: Application) => Promise<Enrolled>): Handler;
}
